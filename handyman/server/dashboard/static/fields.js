// A form field from one property of a tool's schema.

import { h } from "./dom.js";
import { select } from "./parts.js";

const text = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** Gives `{name, element, value}`; `value()` is undefined for an argument that is to be left out. */
export function field(name, rule, required, example) {
  const [control, value] = controlFor(rule, required, example);
  control.name = name;
  const kind = [rule.type].flat().join(" or ") || "JSON";
  const label = h("span", h("span.name", name), h("small", kind), required && h("small.required", "required"));
  return { name, value, element: h("label.field", label, control, rule.description && h("small", text(rule.description))) };
}

function controlFor(rule, required, example) {
  const options = Array.isArray(rule.enum) ? rule.enum : rule.type === "boolean" && [true, false];
  if (options) {
    const blank = rule.default === undefined ? "" : `default (${text(rule.default)})`;
    const pairs = [["", blank], ...options.map((option, at) => [String(at), text(option)])];
    const control = select({ required }, pairs, String(options.indexOf(example)));
    return [control, () => options[control.value]];
  }
  if (rule.type === "integer" || rule.type === "number") {
    const step = rule.type === "integer" ? 1 : "any";
    const control = h("input", { type: "number", step, required, placeholder: text(rule.default), value: example });
    return [control, () => (control.value === "" ? undefined : control.valueAsNumber)];
  }
  const placeholder = text(rule.default) || { array: '["one", "two"]', object: '{"name": "value"}' }[rule.type];
  const control = h("textarea", { rows: 1, placeholder, spellcheck: "false", autocapitalize: "off", onkeydown: submitOnControlEnter }, text(example));
  // An empty string can be meant, as a file's content is.
  if (rule.type === "string") return [control, () => control.value || (required ? "" : undefined)];
  return [control, () => (control.value.trim() ? parsed(control.value) : undefined)];
}

/** What is not JSON goes as it is: the server repairs it, or says what is wrong. */
function parsed(given) {
  try {
    return JSON.parse(given);
  } catch {
    return given;
  }
}

function submitOnControlEnter(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
}
