// All that the labelling page knows.

import { post } from "../shared/api.js";
import { store } from "../shared/store.js";

// The server fixes these for the life of the tab. `noun` is what the project's names are: "class" or "tag".
export const { project, target, noun } = document.body.dataset;

// The answer that is being put together, before anything is entered.
export const EMPTY_DRAFT = {
  typed: "",
  // While true, digits are typed and not taken as keys.
  typingDigits: false,
  // The position of the highlighted class or tag, or -1.
  highlighted: -1,
  // True once Enter has met a name that is not in the list.
  asking: false,
  // True if the text began as keys. That may be a slip, so it becomes no new class unasked.
  joined: false,
  // The tags that are switched on, and whether the person has changed them on this row.
  tags: [],
  toggled: false,
  // Why the server did not take a number: its `words`, and whether Enter `confirms` it all the same.
  objection: null,
};

export const { state, update, watch } = store({
  // The server's latest account of the project, and the name that the person has typed, if any.
  status: null,
  name: null,
  view: "label",
  // The row on screen. One that was not handed out was `openedFrom` a view, or came back by an undo.
  row: null,
  openedFrom: null,
  undone: null,
  // An answer counts only once the row has been in sight for a moment; longer if it came `unasked`.
  shownAt: Number.POSITIVE_INFINITY,
  unasked: false,
  saving: false,
  // This tab's answers, oldest first: each one's `position` in the ledger, its `row` and its `label`.
  undoable: [],
  ...EMPTY_DRAFT,
  // Messages: on the last answer, on a key that did nothing, and on an action of another view that failed.
  saved: "",
  hint: "",
  fault: "",
  // Why the server cannot be reached, and why it will no longer serve this tab.
  offline: "",
  shutOut: "",
  // The other views.
  found: { search: "", answered: true, items: [], cursor: null, busy: true },
  appending: null,
  review: null,
  seeking: null,
  classList: null,
  editing: null,
  options: null,
  errand: null,
});

export const who = () => state.name ?? state.status?.who ?? localStorage.getItem("who");

export const call = (action, body = {}) => post(action, { ...body, project, who: who() });

// Runs an action of one of the other views, and shows why it failed if it does.
export async function attempt(action) {
  update({ fault: "" });
  try {
    await action();
  } catch (error) {
    update({ fault: error.message });
  }
}

export const show = (view) => update({ view, fault: "" });

// Lets no answer count until the page, which has just changed, has been in sight for a moment.
export const restartReading = () => update({ shownAt: Math.max(state.shownAt, performance.now()) });
