// All that the labelling page knows.

import { post } from "./api.js";
import { store } from "./store.js";

export const { state, update, watch } = store({
  // From the server. The first reply fixes the project for the life of the tab.
  project: new URLSearchParams(location.search).get("project"),
  status: null,
  name: null,
  view: "label",
  // The row on screen. Unless it was handed out, it was opened from the view `origin`, or `undone`.
  row: null,
  origin: null,
  undone: false,
  // Answers count only once the row and the classes have been in sight for a moment.
  shownAt: Number.POSITIVE_INFINITY,
  surprise: false,
  saving: false,
  undoable: [],
  // The search box. While `literal`, digits are typed too. While `asking`, Enter needs a choice.
  typed: "",
  literal: false,
  selected: -1,
  asking: false,
  // The last digit that gave a class, and when. Text that follows at once is `hasty`.
  keyed: null,
  hasty: false,
  // Messages: on the last answer, on a key that did nothing, on the connection, and for good.
  saved: "",
  hint: "",
  lost: "",
  refused: "",
  // The other views.
  found: { search: "", answered: true, items: [], cursor: null, busy: true },
  appending: null,
  review: null,
  classList: null,
  editing: null,
  options: null,
  errand: null,
  fault: "",
});

export const who = () => state.name ?? state.status?.who ?? localStorage.getItem("who");

export const call = (action, body = {}) => post(action, { ...body, project: state.project, who: who() });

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
export const lookAgain = () => update({ shownAt: Math.max(state.shownAt, performance.now()) });
