// Tags that were added after some rows were labelled, and the offer to look for them on those rows.

import { goToFirstInLine } from "../labelling/loop.js";
import { attempt, call, project, state, update, watch } from "../labelling/state.js";
import { finish } from "../shared/api.js";
import { $, button, element, progress, say, text } from "../shared/dom.js";
import { count, plural, quoted } from "../shared/words.js";

const OFFERED = `late tags of ${project}`;

// Each has its `name`, and the number of `rows` on which it is unknown; the most first.
export const lateTags = () => (state.status?.owner && state.status.figures?.late_tags) || [];

// The banner offers each tag once. The Review view offers it for as long as it is unknown on any row.
const offeredBefore = () => JSON.parse(localStorage.getItem(OFFERED) ?? "[]");

function dismiss() {
  const names = new Set([...offeredBefore(), ...lateTags().map(({ name }) => name)]);
  localStorage.setItem(OFFERED, JSON.stringify([...names]));
  update({});
}

async function seek(name) {
  if (state.seeking) return;
  update({ seeking: name });
  try {
    await finish(await call("seek_tag", { name }), () => {});
    await goToFirstInLine();
    dismiss();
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
    state.view !== "review" && lateTags().find(({ name }) => !offeredBefore().includes(name));
  watch(
    ({ seeking }) => [next(), seeking],
    () => say($("late-tag"), next() && [...offer(next()), button("Not now", dismiss, "link")]),
  );
}
