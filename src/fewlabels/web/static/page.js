// The labelling page: its header, its banners, and which view is shown.

import * as box from "./labelling/box.js";
import * as card from "./labelling/card.js";
import * as figures from "./labelling/figures.js";
import * as keys from "./labelling/keys.js";
import { answer, poll, takeBack, undo } from "./labelling/loop.js";
import { call, restartReading, show, state, update, watch, who } from "./labelling/state.js";
import { $, button, progress, say, text } from "./shared/dom.js";
import { count, plural, withQuotes } from "./shared/words.js";
import { form } from "./targets/form.js";
import * as appending from "./views/appending.js";
import * as classes from "./views/classes.js";
import * as late from "./views/late-tags.js";
import * as results from "./views/results.js";
import * as review from "./views/review.js";
import * as rows from "./views/rows.js";

const ON_ENTRY = {
  label: box.focusBox,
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
  restartReading();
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

function drawAnswer({ row, openedFrom, undoable, saved, hint }) {
  $("skip").disabled = !row || (Boolean(openedFrom) && (row.label !== null || row.skipped));
  $("undo").disabled = !undoable.length;
  $("saved").textContent = saved;
  $("hint").textContent = hint;
}

function rename() {
  const name = $("who").value.trim();
  if (!state.status.who) localStorage.setItem("who", name);
  update({ name, undoable: name === state.name ? state.undoable : [] });
}

for (const part of [card, box, form, keys, figures, rows, appending, review, late, classes, results])
  part.start();
for (const name of Object.keys(ON_ENTRY))
  $(`tab-${name}`).onclick = () => (name === state.view ? ON_ENTRY[name]() : show(name));
$("skip").onclick = box.onClick((input) => answer(null, input));
$("undo").onclick = box.onClick(undo);
$("open-history").onclick = rows.showHistory;
$("person").onclick = () => $("naming").showModal();
$("naming").onsubmit = rename;
$("naming").onclose = $("goal-dialog").onclose = box.focusBox;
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
  ({ row, openedFrom, undoable, saved, hint }) => [row?.row, openedFrom, undoable.length, saved, hint],
  drawAnswer,
);
watch(
  ({ offline, fault, status }) => [offline, fault, status?.trouble],
  ({ offline, fault, status }) => say($("trouble"), withQuotes(offline || fault || status?.trouble || "")),
);
// A banner that comes or goes moves the classes under the pointer.
watch(() => [...document.querySelectorAll("body > .banner")].map(({ hidden }) => hidden), restartReading);
poll();
