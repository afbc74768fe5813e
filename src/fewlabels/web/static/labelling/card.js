// The row on screen, or the reason why there is none.

import { link } from "../shared/api.js";
import { $, button, element, fill, progress, say, signalMore, text } from "../shared/dom.js";
import { quoted, standing, withQuotes } from "../shared/words.js";
import { leaveOpenedRow, takeBack } from "./loop.js";
import { project, show, state, update, watch } from "./state.js";

const LONGEST_CELL = 60;
const PHRASE = /^(\S+ ){3}|\n/;
const LONG_TEXT = 600;

export const pictureLink = (row, column, size = "full") => link("picture", { project, row, column, size });

function picture({ name, value, picture: found }, row) {
  const lack = (why) => text("p", `The picture ${value} ${why}.`, "lack");
  if (found === "missing") return lack("is not in the folder");
  const image = element("img", { src: pictureLink(row, name), alt: value });
  image.onerror = () => image.replaceWith(lack("cannot be shown"));
  return image;
}

function block(cell, row) {
  const content = cell.picture
    ? picture(cell, row)
    : text("p", cell.value, cell.value.length > LONG_TEXT ? "long" : "");
  return element("div", {}, text("h3", cell.name), content);
}

async function drawRow({ row }) {
  const cells = row?.fields ?? [];
  const large = ({ picture, value }) =>
    picture || value.length > LONGEST_CELL || PHRASE.test(value) || (value && cells.length === 1);
  const small = cells.filter((cell) => !large(cell));
  $("row-id").textContent = row ? `Row ${row.id}` : "";
  fill(
    $("prose"),
    cells.filter(large).map((cell) => block(cell, row.row)),
  );
  fill(
    $("fields"),
    small.map(({ name, value }) => element("div", {}, text("dt", name), text("dd", value))),
  );
  $("card").dataset.row = row?.row ?? "";
  $("card").scrollTop = 0;
  // A picture cannot be judged before it is there.
  update({ shownAt: Number.POSITIVE_INFINITY });
  await Promise.allSettled([...$("prose").querySelectorAll("img")].map((image) => image.decode()));
  if (state.row?.row === row?.row) update({ shownAt: performance.now() });
}

function lateTags({ unknown }) {
  if (unknown.length > 1)
    return `It was labelled before the first ${unknown.length} tags in the list were added. Do any apply?`;
  return unknown.length > 0 && `It was labelled before ${quoted(unknown[0])} was added. Does that apply?`;
}

function drawNote({ row, openedFrom }) {
  if (!row) return say($("note"));
  const note = [
    openedFrom ? `This row is ${standing(row)}.` : row.in_review && "This row is back for a second look.",
    row.held && "Someone else has it now.",
    lateTags(row),
  ]
    .filter(Boolean)
    .join(" ");
  say($("note"), note && text("span", note), openedFrom && button("Leave it as it is", leaveOpenedRow));
}

function notice({ status, shutOut, offline }) {
  if (shutOut) return [text("h2", "This tab cannot go on"), text("p", shutOut)];
  if (offline || status?.trouble) return [text("h2", "No row to show")];
  const { goal, stage, owner } = status ?? {};
  const results = owner && button("Get the results", () => show("results"), "primary");
  const tick = element("div", { className: "tick" }, "✓");
  const advice = goal && text("p", withQuotes(goal.advice));
  return (
    {
      done: [tick, text("h2", "The job is done"), goal && text("p", withQuotes(goal.text)), results],
      finished: [!goal && tick, text("h2", "Every row is labelled or skipped"), advice, results],
      held: [
        text("h2", "The rows that are needed now are with others"),
        text("p", "More may come once they answer."),
        owner && button("Label them here instead", () => takeBack(true)),
      ],
      judging: [progress({ doing: "Checking the goal" })],
      dry: [text("h2", "No more rows are needed for now"), advice],
    }[stage] ?? [progress({ doing: "Choosing rows" })]
  );
}

export function start() {
  signalMore($("card"));
  watch(({ row }) => row, drawRow);
  watch(({ row, openedFrom }) => [row?.row, row?.seen, openedFrom], drawNote);
  watch(
    ({ row, status, shutOut, offline }) =>
      row === null && [status?.stage, status?.goal, status?.trouble, shutOut, offline],
    (now) => say($("notice"), now.row ? [] : notice(now)),
  );
}
