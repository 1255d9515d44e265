// Reading, correcting and deleting notes.

import { latestOnly, read } from "./api.js";
import { fill, h } from "./dom.js";
import { act, badge, empty, markCurrent, needs, once, split, toast, trouble, when } from "./parts.js";

const idOf = (note) => JSON.stringify([note.project, note.key]);
/** Unsaved corrections, each with the note as it was when the correction began. They last until a reload. */
const drafts = new Map();

export function notesView({ filter, refresh }) {
  const list = h("div.card.rows");
  const panes = split(list, "Note");
  let chosen;
  const showNothing = () => fill(panes.detail, empty("memory", "Choose a note", "Read it whole, correct it or delete it."));
  const load = latestOnly(
    ({ project, key }) => read("note", { project, key }),
    showNote,
    (problem) => fill(panes.detail, panes.back(), trouble(problem)),
  );

  async function choose(note) {
    chosen = idOf(note);
    markCurrent(list, chosen);
    await load(note);
    panes.open();
  }

  function frame(note, buttons, content) {
    const facts = h("p.remark", `${note.project} · updated `, when(note.updated_at));
    fill(panes.detail, panes.back(), h("header", h("div", h("h2.name", note.key), facts), h("div.actions", buttons)), content);
  }

  function showNote(note) {
    const draft = drafts.get(idOf(note));
    if (draft) return showEditor(draft.note, draft.text);
    const remove = once(async () => {
      if (!(await act("clear_context", { key: note.key, project: note.project }, refresh)).ok) return;
      showNothing();
      await refresh();
      panes.close();
    });
    const buttons = [
      h("button", { onclick: () => showEditor(note), ...needs("store_context") }, "Edit"),
      h("button.danger", { onclick: remove, ...needs("clear_context") }, "Delete"),
    ];
    frame(note, buttons, h("div.prose", note.content));
  }

  function showEditor(note, typed = note.content) {
    const { key, project } = note;
    const oninput = () => drafts.set(idOf(note), { note, text: text.value });
    const text = h("textarea", { "aria-label": "Content", rows: 14, oninput }, typed);
    const cancel = () => {
      drafts.delete(idOf(note));
      choose(note);
    };
    const changed = () => Promise.all([refresh(), choose(note)]);
    let basis = note.content;
    const save = once(async () => {
      const now = await read("note", { project, key }).catch(() => ({ content: basis }));
      if (now.content !== basis) {
        basis = now.content;
        return toast("This note changed while you were editing it. Save again to replace that version.", "bad");
      }
      // A text area turns every line ending into LF.
      const crlf = note.content.includes("\r\n") && !/(^|[^\r])\n/.test(note.content);
      const content = crlf ? text.value.replaceAll("\n", "\r\n") : text.value;
      if (!(await act("store_context", { key, project, content }, changed)).ok) return;
      drafts.delete(idOf(note));
      await changed();
    });
    frame(note, [h("button", { onclick: cancel }, "Cancel"), h("button.primary", { onclick: save }, "Save")], text);
    text.focus();
  }

  const row = (note) =>
    h(
      "button.item",
      { "data-id": idOf(note), onclick: () => choose(note) },
      h("span.top", h("span.name", note.key), filter.project === "*" && badge(note.project), when(note.updated_at)),
      h("span.excerpt", note.content),
    );
  showNothing();
  return {
    element: panes.element,
    symbol: "memory",
    advice: "Tell the model to remember something, and the note appears here.",
    show: (notes) => markCurrent(fill(list, notes.map(row)), chosen),
  };
}
