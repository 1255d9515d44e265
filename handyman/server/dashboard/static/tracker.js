// Issues by status, and each change as a timeline.

import { fill, h, icon } from "./dom.js";
import { act, badge, choice, link, needs, select, when } from "./parts.js";

const STATUSES = [["open", "Open"], ["closed", "Closed"], ["not-relevant", "Not relevant"]];
const TONES = { open: "info", closed: "good", bugfix: "bad", feature: "good", milestone: "accent", refactor: "info" };

export function issuesView({ filter, set, refresh }) {
  const element = h("div.stack");
  const row = (issue) => {
    const { key, project } = issue;
    const onchange = async () => {
      const { ok } = await act("update_issue_status", { key, project, status: status.value }, refresh);
      if (ok) await refresh();
      else status.value = issue.status;
    };
    const id = JSON.stringify([project, key]);
    const status = select({ "aria-label": `Status of ${key}`, "data-id": id, onchange, ...needs("update_issue_status") }, STATUSES, issue.status);
    const change = (linked) => h("a.chip", { href: link("changes", { project: linked.project, q: linked.key }) }, icon("change"), linked.key);
    return h(
      "article.issue",
      h(
        "div",
        h("h3", issue.title),
        h("p.remark", h("code", key), filter.project === "*" && ` · ${project}`, " · updated ", when(issue.updated_at), issue.fixed_in_commit && [" · fixed in ", h("code", issue.fixed_in_commit)]),
        issue.description && h("div.prose", issue.description),
        issue.changes.length > 0 && h("p.chips", issue.changes.map(change)),
      ),
      status,
    );
  };
  const show = (issues) => {
    const focused = document.activeElement?.dataset.id;
    const group = ([status, title]) => {
      const members = issues.filter((issue) => issue.status === status);
      return members.length > 0 && h("section", { "aria-label": title }, h("h2", title, badge(members.length, TONES[status])), h("div.card.rows", members.map(row)));
    };
    fill(element, STATUSES.map(group));
    [...element.querySelectorAll("select")].find((control) => control.dataset.id === focused)?.focus();
  };
  return {
    element,
    show,
    symbol: "issue",
    advice: "Ask the model to file an issue for a bug or a task, and follow it here.",
    controls: choice("Status", [["", "All"], ...STATUSES], filter.status, set("status")),
  };
}

export function changesView({ filter }) {
  const element = h("div.stack");
  const step = ({ date, step: text, details, files_changed: files }) =>
    h("li", h("time", date), h("div", h("strong", text), details && h("div.prose", details), files && h("code", files)));
  const issue = ({ key, project, title, status }) =>
    h("a.chip", { href: link("issues", { project, q: key }) }, icon("issue"), h("span", `${key}: ${title}`), badge(status, TONES[status]));
  const card = (change) =>
    h(
      "article.card.change",
      h("header", h("h2", change.summary), badge(change.change_type, TONES[change.change_type])),
      h("p.remark", h("code", change.key), filter.project === "*" && ` · ${change.project}`, " · recorded ", when(change.created_at)),
      change.steps.length > 0 && h("ol.timeline", change.steps.map(step)),
      change.issues.length > 0 && h("p.chips", change.issues.map(issue)),
    );
  return {
    element,
    symbol: "change",
    advice: "Ask the model to record a change as it works. Its steps form a timeline here.",
    show: (changes) => fill(element, changes.map(card)),
  };
}
