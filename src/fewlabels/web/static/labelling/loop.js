// The labelling loop: show a row, save its answer, show the next. It is the same for every target.

import { pause, Refusal } from "../shared/api.js";
import { labelWords, standing, votes } from "../shared/words.js";
import { attempt, call, EMPTY_DRAFT, state, update, who } from "./state.js";

// Milliseconds in sight before an input can be meant for a row. One that would take no thought waits longest.
const READING = { key: 150, pointer: 400, reflex: 900 };
// Milliseconds between polls: with a row on screen, while rows are being chosen, and otherwise.
const POLL = { row: 2000, choosing: 60, idle: 700 };
const SLOW_SAVE = 2500;

// One request of the loop at a time, so that the server sees them in the order in which they were made.
let queue = Promise.resolve();
let timer;

function inTurn(request) {
  const result = queue.then(request);
  queue = result.catch(() => {});
  return result;
}

// Takes the project's status from a reply, and its row if it has one.
function showReply({ row, kept, answered, position, ...status }, changes = {}) {
  const hint = row || state.row ? "" : state.hint;
  const shown = row === undefined ? {} : { row, openedFrom: null, unasked: false, undone: null, hint };
  update({ status, offline: "", shutOut: "", ...shown, ...changes });
}

function showFailure(error) {
  const shutOut = error instanceof Refusal && [403, 409].includes(error.status);
  update(shutOut ? { shutOut: error.message, offline: "", row: null } : { offline: error.message });
}

// The server records each answer once, so one without a reply is sent until there is one.
// `onReply` must end `saving`. Gives the server's refusal, if that is how it ended.
async function save(action, body, subject, onReply) {
  const unknown = `It is not known yet whether ${subject} is saved. Trying again…`;
  const slow = setTimeout(() => update({ saved: unknown }), SLOW_SAVE);
  let refusal;
  update({ saving: true, saved: "Saving…", hint: "" });
  for (let tries = 0; state.saving; tries++) {
    try {
      onReply(await inTurn(() => call(action, body)));
    } catch (error) {
      if (error instanceof Refusal) {
        const outcome = tries ? `It is not known whether ${subject} was saved.` : "Not saved.";
        refusal = error;
        update({ saving: false, saved: `${outcome} ${error.message}` });
        if (!error.isAboutInput) showFailure(error);
      } else {
        update({ saved: unknown, offline: error.message });
        await pause(1000);
      }
    }
  }
  clearTimeout(slow);
  pollLater();
  return refusal;
}

// Whether an `input`, a key of READING, can be meant for the row on screen. If not, the page says why.
export function accepts(input) {
  const early = performance.now() - state.shownAt < READING[state.unasked ? "reflex" : input];
  const why =
    (!who() && "give your name first, at the top") ||
    (!state.row && "no row was shown") ||
    (state.saving && "the last answer is still being saved") ||
    (early && `row ${state.row.id} had only just appeared`);
  if (why) update({ hint: `Ignored: ${why}.` });
  return !why;
}

function outcomeWords({ answered: row, position }, skipped) {
  if (position === null) return `Not skipped: row ${row.id} is ${standing(row)}.`;
  if (skipped) return row.skipped ? `Skipped row ${row.id}.` : `Row ${row.id} stays ${standing(row)}.`;
  if (row.disputed) return `Saved row ${row.id} as a disagreement: ${votes(row)}.`;
  return row.who === who()
    ? `Saved row ${row.id}: ${labelWords(row.label)}`
    : `Saved. Row ${row.id} is now ${standing(row)}.`;
}

// Answers the row on screen: `fields` has the `label` and whatever the target adds, or is null for a skip.
// Gives the answer as it was `recorded`, or the server's `refusal`, or neither if the input was ignored.
export async function answer(fields, input) {
  if (!accepts(input)) return {};
  const { row, openedFrom, typed } = state;
  const body = { ...fields, row: row.row, seen: row.seen };
  let recorded;
  // What is typed from now on is for the next row.
  update({ ...EMPTY_DRAFT, tags: state.tags });
  const refusal = await save(fields ? "label" : "skip", body, `row ${row.id}`, (reply) => {
    const { position } = reply;
    if (position !== null) recorded = { position, row: row.row, label: fields?.label, openedFrom };
    const undoable = recorded ? [...state.undoable, recorded] : state.undoable;
    showReply(reply, { saving: false, saved: outcomeWords(reply, !fields), undoable });
  });
  if (refusal) update({ typed });
  return { recorded, refusal };
}

function undoAnswer(last) {
  return save("undo", { position: last.position }, "the undo", (reply) => {
    const saved = `Undid your answer. Row ${reply.answered.id} is ${standing(reply.answered)}.`;
    const undoable = state.undoable.filter((other) => other !== last);
    showReply(reply, { saving: false, undone: last, saved, undoable });
  });
}

export function undo() {
  if (state.saving || !state.undoable.length) return;
  clearDraft();
  undoAnswer(state.undoable.at(-1));
}

const fetchRow = (row) => inTurn(() => call("row", { row }));

// Undoes what some calls of `answer` give, and goes back to the first one's row. What is typed stays.
export async function retract(answers) {
  const recorded = (await Promise.all(answers)).flatMap((result) => result.recorded ?? []);
  for (const last of recorded.toReversed()) await undoAnswer(last);
  const [first] = recorded;
  if (!first || first.row === state.row?.row) return;
  update({ row: await fetchRow(first.row), openedFrom: first.openedFrom ?? "label" });
}

// Shows a row from a list, to label it or to correct it.
export async function openRow(position) {
  if (state.saving) throw new Error("The last answer is still being saved.");
  const row = await fetchRow(position);
  update({ row: null });
  update({
    row,
    openedFrom: state.view,
    view: "label",
    unasked: false,
    undone: null,
    hint: "",
    ...EMPTY_DRAFT,
  });
}

export function leaveOpenedRow() {
  if (state.saving) return;
  update({ row: null, view: state.openedFrom, openedFrom: null, ...EMPTY_DRAFT });
  poll();
}

// Frees the rows that are out in batch files or, for `everyone`, in other tabs too.
export const takeBack = (everyone) =>
  attempt(() =>
    inTurn(async () => {
      const { row, ...status } = await call("take_back", { everyone });
      showReply(state.row ? status : { ...status, row });
    }),
  );

// Gives up the row on screen for the first in line.
export async function goToFirstInLine() {
  await inTurn(() => call("leave"));
  update({ row: null, view: "label", openedFrom: null, ...EMPTY_DRAFT });
  await poll();
}

// Clears what is typed. Tags that are switched on stay so.
export const clearDraft = () => update({ ...EMPTY_DRAFT, tags: state.tags, toggled: state.toggled });

async function refresh() {
  const row = state.row;
  if (state.saving) return;
  const reply = await call(row ? "status" : "next", { holding: row?.row });
  if (state.saving || state.row !== row) return;
  const needed = reply.kept && (reply.stage !== "done" || state.undone);
  // An answer that has been begun was meant for this row, so the row stays until that is done.
  if (!row || needed || state.openedFrom || state.typed || state.toggled) return showReply(reply);
  const why = reply.kept ? "is no longer needed" : "has been answered elsewhere, or has gone to someone else";
  showReply(reply, { row: null });
  showReply(await call("next"), { unasked: true, hint: `Row ${row.id} ${why}.` });
}

// Keeps this tab's hold on its row and the figures fresh, or waits for a row.
export async function poll() {
  await inTurn(refresh).catch(showFailure);
  pollLater();
}

function pollLater() {
  const choosing = state.status?.stage === "choosing" && !state.status.trouble && !state.offline;
  clearTimeout(timer);
  timer = setTimeout(poll, state.row || state.shutOut ? POLL.row : choosing ? POLL.choosing : POLL.idle);
}
