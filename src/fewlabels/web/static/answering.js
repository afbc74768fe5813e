// The labelling loop: show a row, save its answer, show the next.

import { pause, Refusal } from "./api.js";
import { attempt, call, state, update, who } from "./state.js";
import { standing, votes } from "./words.js";

// Milliseconds in sight before a key, or a click, can be meant for a row; longer if it came unasked.
const READING = { key: 150, pointer: 400, surprise: 900 };
const POLL = { row: 2000, choosing: 60, idle: 700 };
const SLOW = 2500;
const EMPTY_BOX = { typed: "", literal: false, selected: -1, asking: false, hasty: false };

// One request of the loop at a time, so that the server sees them in the order in which they were made.
let queue = Promise.resolve();
let timer;

function inTurn(request) {
  const result = queue.then(request);
  queue = result.catch(() => {});
  return result;
}

function take({ row, kept, answered, position, ...status }, changes = {}) {
  const hint = row || state.row ? "" : state.hint;
  const shown = row === undefined ? {} : { row, origin: null, surprise: false, undone: false, hint };
  update({ status, project: status.project, lost: "", refused: "", ...shown, ...changes });
}

function fail(error) {
  const shutOut = error instanceof Refusal && [403, 409].includes(error.status);
  update(shutOut ? { refused: error.message, lost: "", row: null } : { lost: error.message });
}

// The server records each answer once, so one without a reply is sent until there is one.
async function save(action, body, subject, onSaved) {
  const unknown = `It is not known yet whether ${subject} is saved. Trying again…`;
  const slow = setTimeout(() => update({ saved: unknown }), SLOW);
  update({ saving: true, saved: "Saving…", hint: "" });
  for (let tries = 0; state.saving; tries++) {
    try {
      onSaved(await inTurn(() => call(action, body)));
    } catch (error) {
      if (error instanceof Refusal) {
        const outcome = tries ? `It is not known whether ${subject} was saved.` : "Not saved.";
        update({ saving: false, saved: `${outcome} ${error.message}` });
        if (error.status !== 400) fail(error);
      } else {
        update({ saved: unknown, lost: error.message });
        await pause(1000);
      }
    }
  }
  clearTimeout(slow);
  pollLater();
}

function ready(by) {
  if (!who()) update({ hint: "Ignored: give your name first, at the top." });
  else if (!state.row) update({ hint: "Ignored: no row was shown." });
  if (!state.row || !who()) return false;
  const needed = READING[state.surprise ? "surprise" : by];
  const early = performance.now() - state.shownAt < needed;
  if (state.saving) update({ hint: "Ignored: the last answer is still being saved." });
  else if (early) update({ hint: `Ignored: row ${state.row.id} had only just appeared.` });
  return !state.saving && !early;
}

function outcome({ answered: row, position }, skipped) {
  if (position === null) return `Not skipped: row ${row.id} is ${standing(row)}.`;
  if (skipped) return row.skipped ? `Skipped row ${row.id}.` : `Row ${row.id} stays ${standing(row)}.`;
  if (row.disputed) return `Saved row ${row.id} as a disagreement: ${votes(row)}.`;
  return row.who === who()
    ? `Saved row ${row.id}: ${row.label}`
    : `Saved. Row ${row.id} is now ${standing(row)}.`;
}

// Labels the row on screen with `choice`, or skips it if there is none. `by` is "key" or "pointer".
export function answer(choice, by) {
  if (!ready(by)) return;
  const { row, seen, id } = state.row;
  const body = { row, seen, label: choice?.name, new: choice?.fit === "new" };
  update(EMPTY_BOX);
  save(choice ? "label" : "skip", body, `row ${id}`, (reply) => {
    const undoable = reply.position === null ? state.undoable : [...state.undoable, reply.position];
    take(reply, { saving: false, saved: outcome(reply, !choice), undoable });
  });
}

export function undo() {
  if (state.saving || !state.undoable.length) return;
  update(EMPTY_BOX);
  save("undo", { position: state.undoable.at(-1) }, "the undo", (reply) => {
    const saved = `Undid your answer. Row ${reply.answered.id} is ${standing(reply.answered)}.`;
    take(reply, { saving: false, undone: true, saved, undoable: state.undoable.slice(0, -1) });
  });
}

// Shows a row from a list, to label it or to correct it.
export async function open(position) {
  if (state.saving) throw new Error("The last answer is still being saved.");
  const row = await inTurn(() => call("row", { row: position }));
  update({ row, origin: state.view, view: "label", surprise: false, hint: "", ...EMPTY_BOX });
}

// Frees the rows that are out in batch files or, for `everyone`, in other tabs too.
export const takeBack = (everyone) =>
  attempt(() =>
    inTurn(async () => {
      const { row, ...status } = await call("take_back", { everyone });
      take(state.row ? status : { ...status, row });
    }),
  );

export function leaveOpenedRow() {
  if (state.saving) return;
  update({ row: null, view: state.origin, origin: null, ...EMPTY_BOX });
  poll();
}

export const clearBox = () => update(EMPTY_BOX);

async function look() {
  const row = state.row;
  if (state.saving) return;
  const reply = await call(row ? "status" : "next", { holding: row?.row });
  if (state.saving || state.row !== row) return;
  // A class that is being typed was meant for this row, so the row stays until that is done.
  const needed = reply.kept && (reply.stage !== "done" || state.undone);
  if (!row || needed || state.origin || state.typed) return take(reply);
  const why = reply.kept ? "is no longer needed" : "has been answered elsewhere, or has gone to someone else";
  const hint = `Row ${row.id} ${why}.`;
  take(reply, { row: null });
  take(await call("next"), { surprise: true, hint });
}

// Keeps this tab's hold on its row and the figures fresh, or waits for a row.
export async function poll() {
  await inTurn(look).catch(fail);
  pollLater();
}

function pollLater() {
  const choosing = state.status?.stage === "choosing" && !state.status.trouble && !state.lost;
  clearTimeout(timer);
  timer = setTimeout(poll, state.row || state.refused ? POLL.row : choosing ? POLL.choosing : POLL.idle);
}
