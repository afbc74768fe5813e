// Drawing the row and the progress.

import { link } from "./api.js";
import { $, element, text } from "./dom.js";

const MOST_SHARES = 4;
const percent = (share) => `${Math.round(100 * share)}%`;

export function drawRow(row, notice) {
  const fields = row?.fields ?? [];
  const large = (field) => field.picture || field.value.length > 60 || field.value.includes("\n") || fields.length === 1;
  $("notice").hidden = Boolean(row);
  $("notice").textContent = notice;
  $("row-id").textContent = row ? `Row ${row.id}` : "";
  $("correcting").hidden = !row?.correcting;
  $("correcting").textContent = `Now ${row?.label ?? "skipped"}. Choose a class, or Esc to leave it.`;
  $("prose").replaceChildren(...fields.filter(large).map((field) => element(
    "div", {}, text("h2", field.name),
    field.picture
      ? element("img", { src: link("picture", { row: row.row, column: field.name }), alt: field.value })
      : text("p", field.value, field.value.length > 600 ? "long" : ""),
  )));
  $("fields").replaceChildren(...fields.filter((field) => !large(field)).map(
    (field) => element("div", {}, text("dt", field.name), text("dd", field.value)),
  ));
  $("card").dataset.row = row?.row ?? "";
  $("card").scrollTop = 0;
}

export function drawProgress({ name, rows, labeled, skipped, estimates }) {
  document.title = `${name} · fewlabels`;
  $("name").textContent = name;
  $("counts").textContent = `${labeled.toLocaleString()} of ${rows.toLocaleString()} labelled`
    + (skipped ? ` · ${skipped.toLocaleString()} skipped` : "");
  const accuracy = estimates?.accuracy.n ? estimates.accuracy : null;
  const shares = accuracy ? estimates.shares.toSorted((a, b) => b.value - a.value).slice(0, MOST_SHARES) : [];
  $("accuracy").replaceChildren(accuracy ? bar(percent(accuracy.value), accuracy) : bar("Not known yet", { low: 0, high: 1 }));
  $("shares-title").hidden = !shares.length;
  $("shares-title").textContent = estimates?.shares.length > MOST_SHARES ? "Largest shares of the pool" : "Shares of the pool";
  $("shares").replaceChildren(...shares.map((share) => bar(share.name, share)));
}

function bar(title, { low, high }) {
  const span = element("div", {});
  Object.assign(span.style, { marginLeft: percent(low), width: percent(high - low) });
  return element(
    "div", { className: "estimate" },
    text("span", title), text("span", `${percent(low)} to ${percent(high)}`), element("div", { className: "track" }, span),
  );
}
