// Tags that were added after some rows were labelled, and the offer to look for them on those rows.

import { focusBox } from "../labelling/box.js";
import { goToFirstInLine } from "../labelling/loop.js";
import { attempt, call, project, state, update, watch } from "../labelling/state.js";
import { finish } from "../shared/api.js";
import { $, button, element, progress, say, text } from "../shared/dom.js";
import { count, plural, quoted } from "../shared/words.js";

const DISMISSED = `late tags of ${project}`;

// Each has its `name`, and the number of `rows` on which it is unknown; the most first.
export const lateTags = () => (state.status?.owner && state.status.figures?.late_tags) || [];

// The banner offers a tag until it is told not to. The Review view does while any row lacks an answer.
const dismissed = () => JSON.parse(localStorage.getItem(DISMISSED) ?? "[]");

function dismiss() {
  const names = new Set([...dismissed(), ...lateTags().map(({ name }) => name)]);
  localStorage.setItem(DISMISSED, JSON.stringify([...names]));
  update({});
}

async function seek(name) {
  if (state.seeking) return;
  update({ seeking: name });
  try {
    await finish(await call("seek_tag", { name }), () => {});
    await goToFirstInLine();
    focusBox();
  } finally {
    update({ seeking: null });
  }
}

function offer({ name, rows }) {
  return [
    text("span", `${quoted(name)} is unknown on ${plural(rows, "row")} labelled before it was added.`),
    state.seeking === name
      ? progress({ doing: "Finding the likeliest" })
      : button("Review the likeliest", () => attempt(() => seek(name)), "link"),
  ];
}

export function section() {
  if (!lateTags().length) return [];
  return [
    text("h2", `Late tags (${count(lateTags().length)})`),
    text(
      "p",
      "The model does not take such a tag to be absent. Rows that probably have it come first.",
      "soft",
    ),
    ...lateTags().map((tag) =>
      element("div", { className: "case" }, element("div", { className: "actions" }, offer(tag))),
    ),
  ];
}

export function start() {
  const next = () =>
    state.view !== "review" &&
    !state.row?.in_review &&
    lateTags().find(({ name }) => !dismissed().includes(name));
  watch(
    ({ seeking }) => [next(), seeking],
    () => say($("late-tag"), next() && [...offer(next()), button("Not now", dismiss, "link")]),
  );
}
