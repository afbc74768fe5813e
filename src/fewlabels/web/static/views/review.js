// Late tags to look for, disagreements to settle, and labels that the model finds unlikely.

import { openRow } from "../labelling/loop.js";
import { attempt, call, state, update, watch } from "../labelling/state.js";
import { $, button, element, fill, text } from "../shared/dom.js";
import { count, plural, quotedLabel, votes } from "../shared/words.js";
import * as late from "./late-tags.js";
import { rowLine } from "./rows.js";

const PAGE = 30;
// The next item takes the place of one that is decided, so a second click must not reach it.
const SETTLING = 400;
let quietUntil = 0;

async function load(most = state.review?.most ?? PAGE) {
  update({ review: { ...(await call("review", { most })), most } });
}

function decision(words, { row, seen }, label) {
  return button(words, (event) => {
    if (event.detail > 1 || performance.now() < quietUntil) return;
    quietUntil = Number.POSITIVE_INFINITY;
    attempt(async () => {
      try {
        await call("decide", { row, seen, label });
      } finally {
        quietUntil = performance.now() + SETTLING;
        await load();
      }
    });
  });
}

function entry(item, words, choices) {
  const whole = button("Open", () => attempt(() => openRow(item.row)));
  return element(
    "div",
    { className: "case" },
    element("div", { className: "line" }, rowLine(item)),
    text("p", words),
    element("div", { className: "actions" }, choices, whole),
  );
}

function disagreement(item) {
  const labels = new Map(item.votes.map(({ label }) => [JSON.stringify(label), label]));
  const choices = [...labels.values()].map((label) =>
    decision(`Settle as ${quotedLabel(label)}`, item, label),
  );
  return entry(item, `${votes(item)}.`, choices);
}

const suspect = (item) =>
  entry(item, `Labelled ${quotedLabel(item.label)}, but looks like ${quotedLabel(item.suggested)}.`, [
    decision(`Keep ${quotedLabel(item.label)}`, item, item.label),
    item.usable && decision(`Change to ${quotedLabel(item.suggested)}`, item, item.suggested),
    decision("Send back to the labellers", item, null),
  ]);

function onSuspects({ counts, judged, fresh }) {
  if (counts.suspects)
    return "A model trained on the other labels finds these more likely wrong than right. It errs too.";
  if (!fresh) return "The latest labels are being checked…";
  return judged
    ? "No label looks more likely wrong than right."
    : "Labels can be judged once there are different ones.";
}

function draw({ review }) {
  if (!review) return;
  const { counts, most } = review;
  const rule = "The latest label counts until you settle it.";
  fill(
    $("view-review"),
    late.section(),
    text("h2", `Disagreements (${count(counts.disagreements)})`),
    text("p", counts.disagreements ? rule : "No row has different labels from different people.", "soft"),
    review.disagreements.map(disagreement),
    text("h2", `Suspect labels (${count(counts.suspects)})`),
    text("p", onSuspects(review), "soft"),
    review.in_review > 0 &&
      text("p", `Sent back, and first in line: ${plural(review.in_review, "row")}.`, "soft"),
    review.suspects.map(suspect),
    Math.max(counts.disagreements, counts.suspects) > most &&
      button("Show more", () => attempt(() => load(most + PAGE))),
  );
}

export const enter = () => attempt(() => load(PAGE));

export function start() {
  watch(({ review, seeking }) => [review, seeking, late.lateTags()], draw);
  // A list that is being read stays still; only an empty one fills by itself.
  watch(
    ({ status }) => [status?.to_review, status?.fresh],
    ({ view, review }) => view === "review" && !review?.counts.suspects && attempt(load),
  );
}
