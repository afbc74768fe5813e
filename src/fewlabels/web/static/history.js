// The list of answered rows, any of which can be opened to correct it.

import { call } from "./api.js";
import { $, element, text } from "./dom.js";

let latest = 0;
let open;
let complain;

export function start(onOpen, onError) {
  [open, complain] = [onOpen, onError];
  $("history-search").addEventListener("input", () => load(0));
  $("history-more").addEventListener("click", () => load($("history-items").children.length));
  $("history").addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [$("history-search"), ...$("history-items").children, $("history-more")];
    if (!step) return;
    stops[stops.indexOf(document.activeElement) + step]?.focus();
    event.preventDefault();
  });
}

export function show() {
  $("history-search").value = "";
  $("history-items").replaceChildren();
  $("history").showModal();
  load(0);
}

async function load(start) {
  const request = ++latest;
  const reply = await call("history", { search: $("history-search").value, start }).catch(complain);
  if (!reply || request !== latest) return;
  const buttons = reply.items.map((item) => element(
    "button", { onclick: () => { $("history").close(); open(item.row); } },
    text("strong", item.label ?? "skipped"),
    text("span", [`Row ${item.id}`, item.who].filter(Boolean).join(" · "), "small"),
    text("span", item.summary, "summary small"),
  ));
  if (!start) $("history-items").replaceChildren();
  $("history-items").append(...buttons);
  $("history-more").hidden = !reply.more;
  if (start) buttons[0]?.focus();
}
