// The labelling page: its header, its banners, and which view is shown.

import { answer, poll, takeBack, undo } from "./answering.js";
import * as appending from "./appending.js";
import * as card from "./card.js";
import * as choices from "./choices.js";
import * as classes from "./classes.js";
import { $, button, progress, say, text } from "./dom.js";
import * as keys from "./keys.js";
import * as outlook from "./outlook.js";
import * as results from "./results.js";
import * as review from "./review.js";
import * as rows from "./rows.js";
import { call, lookAgain, show, state, update, watch, who } from "./state.js";
import { count, plainly, plural } from "./words.js";

const ON_ENTRY = {
  label: choices.focusBox,
  rows: rows.enter,
  review: review.enter,
  classes: classes.enter,
  results: results.enter,
};

function drawView({ view }) {
  for (const name of Object.keys(ON_ENTRY)) {
    $(`view-${name}`).hidden = name !== view;
    $(`tab-${name}`).ariaCurrent = name === view ? "page" : null;
  }
  // The row must be read again after a look elsewhere, and the click that led here is not for it.
  lookAgain();
  ON_ENTRY[view]();
}

function drawHeader({ status }) {
  if (!status) return;
  const { labeled, rows: all, skipped } = status.counts;
  document.title = `${status.name} · fewlabels`;
  document.body.classList.toggle("owner", status.owner);
  $("name").textContent = status.name;
  $("counts").textContent =
    `${count(labeled)} of ${count(all)} labelled${skipped ? ` · ${count(skipped)} skipped` : ""}`;
  $("tab-rows").textContent = status.owner ? "Rows" : "History";
  say($("to-review"), status.to_review > 0 && count(status.to_review));
  $("person").textContent = who() ?? "Give your name";
  if (!who() && !$("naming").open) $("naming").showModal();
}

function drawNews({ status }) {
  const files = status?.owner && status.in_files > 0;
  say(
    $("news"),
    status?.progress && [
      progress(status.progress),
      text("span", "Meanwhile you can label rows drawn at random."),
    ],
    files && [
      text("span", `Out in a batch file: ${plural(status.in_files, "row")}.`),
      button("Label them here instead", () => takeBack(false), "link"),
    ],
  );
}

function drawAnswer({ row, origin, undoable, saved, hint }) {
  $("skip").disabled = !row || (Boolean(origin) && (row.label !== null || row.skipped));
  $("undo").disabled = !undoable.length;
  $("classes").classList.toggle("idle", !row);
  $("saved").textContent = saved;
  $("hint").textContent = hint;
}

function rename() {
  const name = $("who").value.trim();
  if (!state.status.who) localStorage.setItem("who", name);
  update({ name, undoable: name === state.name ? state.undoable : [] });
}

for (const part of [card, choices, outlook, rows, appending, review, classes, results, keys]) part.start();
for (const name of Object.keys(ON_ENTRY))
  $(`tab-${name}`).onclick = () => (name === state.view ? ON_ENTRY[name]() : show(name));
$("skip").onclick = choices.onClick((by) => answer(null, by));
$("undo").onclick = choices.onClick(undo);
$("open-history").onclick = rows.showHistory;
$("person").onclick = () => $("naming").showModal();
$("naming").onsubmit = rename;
$("naming").onclose = $("goal-dialog").onclose = choices.focusBox;
addEventListener("pagehide", () => call("leave"));
addEventListener("beforeunload", (event) => state.saving && event.preventDefault());
addEventListener("online", poll);
document.addEventListener("visibilitychange", () => document.hidden || poll());

watch(({ view }) => view, drawView);
watch(
  ({ status }) => status && [status.name, status.counts, status.owner, status.to_review, who()],
  drawHeader,
);
watch(({ status }) => status && [status.progress, status.in_files, status.owner], drawNews);
watch(
  ({ row, origin, undoable, saved, hint }) => [row?.row, origin, undoable.length, saved, hint],
  drawAnswer,
);
watch(
  ({ lost, fault, status }) => [lost, fault, status?.trouble],
  ({ lost, fault, status }) => say($("trouble"), plainly(lost || fault || status?.trouble || "")),
);
// A banner that comes or goes moves the classes under the pointer.
watch(() => [$("news").hidden, $("trouble").hidden], lookAgain);
poll();
