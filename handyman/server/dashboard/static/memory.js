// What the three memory pages share: the project, the search, and the list's states.

import { latestOnly, read } from "./api.js";
import { fill, h } from "./dom.js";
import { notesView } from "./notes.js";
import { empty, heading, link, remember, searchBox, select, trouble } from "./parts.js";
import { changesView, issuesView } from "./tracker.js";

const PAGE = 50;
const VIEWS = { notes: notesView, issues: issuesView, changes: changesView };
const TITLES = { notes: "Notes", issues: "Issues", changes: "Changes" };

export async function memoryPage({ name, values }) {
  const top = (...extras) => heading("Memory", "What the model keeps from one chat to the next.", extras);
  let projects;
  try {
    projects = await read("projects");
  } catch (problem) {
    return [top(), trouble(problem)];
  }
  const filter = { project: values.project ?? projects.current, q: values.q ?? "", status: values.status ?? "" };
  let limit = PAGE;
  const tabs = h("nav.tabs", { "aria-label": "Memory" });
  const state = h("div");
  const more = h("button.more", { hidden: true, onclick: () => ((limit += PAGE), refresh()) }, "Show more");

  const refresh = latestOnly(
    () => read(name, { ...filter, limit }),
    (found) => {
      view.show(found.items);
      view.element.hidden = !found.items.length;
      more.hidden = !found.more;
      fill(state, !found.items.length && nothing(found.elsewhere));
    },
    (problem) => {
      view.element.hidden = more.hidden = true;
      fill(state, trouble(problem));
    },
  );
  const nothing = (elsewhere) => {
    const others = elsewhere.map((project) => [" ", h("a", { href: link(name, { ...filter, project }) }, project)]);
    const hint = others.length > 0 && [" There are some in:", others];
    if (filter.q || filter.status) return empty("search", `No ${name} match`, "Try other words or filters.", hint);
    return empty(view.symbol, `No ${name} yet`, view.advice, hint);
  };
  const showTabs = () => {
    const tab = ([page, title]) => h("a", { href: link(page, { project: filter.project }), "aria-current": page === name && "page" }, title);
    fill(tabs, Object.entries(TITLES).map(tab));
  };
  const set = (key) => (value) => {
    filter[key] = value;
    remember(name, filter);
    showTabs();
    refresh();
  };

  const view = VIEWS[name]({ filter, set, refresh });
  const names = [...new Set([...projects.all, filter.project])].filter((project) => project !== "*");
  const options = [...names.map((project) => [project, project]), ["*", "All projects"]];
  const picker = select({ onchange: () => set("project")(picker.value) }, options, filter.project);
  showTabs();
  await refresh();
  return [
    top(h("label.picker", h("span", "Project"), picker)),
    tabs,
    h("div.toolbar", searchBox(`Search ${name}`, filter.q, set("q")), view.controls),
    state,
    view.element,
    more,
  ];
}
