// The labelling loop: show a row, save its answer, show the next.

import { call, person } from "./api.js";
import * as classes from "./classes.js";
import { $ } from "./dom.js";
import { drawProgress, drawRow } from "./draw.js";
import * as history from "./history.js";

let row = null;
let busy = false;
let status = {};
let waiting;
const done = [];

function complain(error) {
  $("trouble").hidden = !error;
  $("trouble").textContent = error?.message ?? error ?? "";
}

// One action at a time: a key pressed before the next row is on screen must not label that row.
async function act(action) {
  if (busy) return;
  busy = true;
  try {
    await action();
    complain(status.trouble);
  } catch (error) {
    complain(error);
  } finally {
    busy = false;
    $("undo").disabled = !done.length;
  }
}

function take(reply) {
  status = reply;
  classes.update(reply.classes);
  drawProgress(reply);
  $("person").textContent = person.name ?? reply.who ?? "";
  if (!$("person").textContent && !$("naming").open) $("naming").showModal();
  if ("row" in reply) show(reply.row);
}

function show(next) {
  const changed = row || next;
  row = next;
  drawRow(row, status.finished ? "Every row is labelled or skipped."
    : status.dry ? "Others hold the last rows." : "Choosing the next rows…");
  $("skip").disabled = !row || Boolean(row.correcting);
  if (changed) classes.reset();
  clearTimeout(waiting);
  if (!row) waiting = setTimeout(advance, status.finished ? 2000 : 50);
}

const answer = (action, choice = {}) => row && act(async () => {
  const answered = row;
  $("saved").textContent = "Saving…";
  const reply = await call(action, { ...choice, row: row.row, correcting: row.correcting })
    .catch((error) => { $("saved").textContent = "Not saved."; throw error; });
  done.push(answered);
  take(reply);
  $("saved").textContent = `Saved row ${answered.id}: ${choice.label ?? "skipped"}`;
});

const undo = () => done.length && act(async () => {
  const last = done.at(-1);
  // Undoing a correction puts back what the row had before.
  if (last.label !== null) take(await call("label", { row: last.row, label: last.label, new: true, correcting: true }));
  else take(await call(last.skipped ? "skip" : "undo", { row: last.row }));
  done.pop();
  $("saved").textContent = `Undid row ${last.id}`;
});

const advance = () => act(async () => take(await call("next")));

function onKey(event) {
  if (document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.repeat) return;
  const key = event.altKey ? event.code.replace("Key", "").toLowerCase() : event.key.toLowerCase();
  const free = event.target !== $("search");
  const button = (free || event.altKey) && { s: "skip", u: "undo", h: "open-history" }[key];
  const label = free && !event.altKey ? classes.classFor(key) : undefined;
  if (key === "escape") row?.correcting && !$("search").value ? advance() : classes.reset();
  else if (button) $(button).click();
  else if (label !== undefined) answer("label", { label });
  else if (key === "/" && free) $("search").focus();
  else if (key.startsWith("page")) $("card").scrollBy(0, (key === "pageup" ? -0.8 : 0.8) * $("card").clientHeight);
  else return;
  event.preventDefault();
}

// Keeps this tab's hold on its row, and the estimates fresh.
async function tick() {
  if (!row) await advance();
  else await call("status").then((reply) => busy || take(reply), complain);
  setTimeout(tick, 2000);
}

classes.start((choice) => answer("label", choice));
history.start(
  (position) => act(async () => show({ ...await call("row", { row: position }), correcting: true })),
  complain,
);
$("skip").addEventListener("click", () => answer("skip"));
$("undo").addEventListener("click", undo);
$("open-history").addEventListener("click", history.show);
$("person").addEventListener("click", () => $("naming").showModal());
$("naming").addEventListener("submit", () => {
  $("person").textContent = person.name = $("who").value.trim();
  done.length = 0;
});
$("naming").addEventListener("close", classes.reset);
addEventListener("keydown", onKey);
addEventListener("pagehide", () => call("leave"));
tick();
