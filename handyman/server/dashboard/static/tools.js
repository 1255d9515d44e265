// What each profile costs, and a form to try any tool.

import { callTool, read } from "./api.js";
import { fill, h } from "./dom.js";
import { field } from "./fields.js";
import { badge, block, count, duration, empty, heading, markCurrent, pretty, remember, searchBox, split } from "./parts.js";

export async function toolsPage({ values }) {
  const { profiles, tools } = await read("tools");
  const filter = { profile: values.profile ?? "all", q: values.q ?? "", tool: values.tool ?? "" };
  const list = h("div.card.rows.scrolls");
  const panes = split(list, "Tool");
  const set = (name, value) => {
    filter[name] = value;
    remember("tools", filter);
  };
  const choose = (tool) => {
    set("tool", tool.name);
    markCurrent(list, tool.name);
    fill(panes.detail, panes.back(), toolForm(tool));
    panes.open();
  };
  const row = (tool) =>
    h(
      "button.item",
      { "data-id": tool.name, onclick: () => choose(tool) },
      h("span.top", h("span.name", tool.name), h("small", tool.toolset)),
      h("span.excerpt", tool.description),
    );
  const showList = () => {
    const members = profiles.find(({ name }) => name === filter.profile)?.tools;
    const words = filter.q.toLowerCase().split(/\s+/);
    const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
    const found = tools
      .filter((tool) => (members?.includes(tool.name) ?? true) && matches(`${tool.name} ${tool.toolset} ${tool.description}`))
      .sort((one, other) => matches(other.name) - matches(one.name));
    fill(list, found.length ? found.map(row) : empty("search", "No tool matches", "Try other words, or the profile all."));
    markCurrent(list, filter.tool);
  };
  const narrow = (name) => (value) => {
    set(name, value);
    panes.element.classList.remove("open");
    showList();
  };

  const most = Math.max(...profiles.map(({ tokens }) => tokens));
  const profileCard = ({ name, tokens, tools: members }) => {
    const bar = h("i");
    bar.style.width = `${(100 * tokens) / most}%`;
    return h(
      "label.card.profile",
      h("input", { type: "radio", name: "profile", checked: name === filter.profile, onchange: () => narrow("profile")(name) }),
      h("span.top", h("span.name", name), h("small", count(members.length, "tool"))),
      h("span", h("b", tokens.toLocaleString("en")), h("small", " tokens")),
      h("span.bar", bar),
    );
  };
  showList();
  const chosen = tools.find(({ name }) => name === filter.tool);
  fill(panes.detail, chosen ? [panes.back(), toolForm(chosen)] : empty("tools", "Choose a tool", "Run it as the model would, and see the answer that the model gets."));
  panes.element.classList.toggle("open", Boolean(chosen));
  return [
    heading("Tools", ["About how much of the model's context each profile takes. A client picks one with ", h("code", "?tools="), "."]),
    h("div.profiles", { role: "radiogroup", "aria-label": "Profile" }, profiles.sort((a, b) => a.tokens - b.tokens).map(profileCard)),
    h("div.toolbar", searchBox("Search tools", filter.q, narrow("q"))),
    panes.element,
  ];
}

function toolForm(tool) {
  const fields = Object.entries(tool.schema.properties).map(([name, rule]) =>
    field(name, rule, tool.schema.required?.includes(name) ?? false, tool.example[name]),
  );
  const answer = h("section.answer", { "aria-live": "polite" });
  const run = h("button.primary", "Run");
  const onsubmit = async (event) => {
    event.preventDefault();
    if (run.ariaBusy) return;
    run.ariaBusy = "true";
    fill(answer, h("p.remark", "Running…"));
    const started = performance.now();
    const given = fields.map(({ name, value }) => [name, value()]).filter(([, value]) => value !== undefined);
    const { ok, text } = await callTool(tool.name, Object.fromEntries(given)).catch((problem) => ({ ok: false, text: problem.message }));
    const took = h("small", duration((performance.now() - started) / 1000));
    fill(answer, h("header", h("h3", "Result"), badge(ok ? "Succeeded" : "Failed", ok ? "good" : "bad"), took), block(pretty(text), "Result"));
    answer.scrollIntoView({ block: "nearest" });
    run.ariaBusy = null;
  };
  const effect = tool.read_only ? badge("Only reads", "good") : tool.destructive ? badge("Destructive", "bad") : badge("Makes changes", "warn");
  return [
    h("header", h("h2.name", tool.name), h("div.actions", effect, badge(count(tool.tokens, "token")))),
    h("p", tool.description),
    h("form", { onsubmit }, fields.map(({ element }) => element), h("div.actions", run)),
    answer,
  ];
}
