// Setting a project up: how its file is read, what its columns are for, its classes and its goal.

import { finish, post } from "../shared/api.js";
import { $, element, field, fill, say, select, text } from "../shared/dom.js";
import { goalForm } from "../shared/goal-form.js";
import { plural } from "../shared/words.js";
import { openProject, state, update, watch, working } from "./state.js";

const USES = {
  text: "Text",
  category: "Category",
  number: "Number",
  date: "Date",
  picture: "A picture’s file name",
  ignore: "Shown, but not learned from",
  id: "The id of each row",
  label: "Labels that people gave",
  guess: "A machine’s guesses",
  confidence: "How sure the machine was",
};
const SCREENING = { kind: "find", target: 0.95, wanted: "include" };
// The choice that says how a target's labels are to be read, if the file has any.
const LABEL_READING = { tags: "empty", number: "decimal" };
let goal;

// One class alone makes no sense, so a single line is a list with commas.
function classNames() {
  const typed = $("class-names").value.trim();
  const names = typed.split(typed.includes("\n") ? "\n" : /[,;]/);
  return names.map((name) => name.trim()).filter(Boolean);
}

function offerGoal(first) {
  goal = goalForm(first, state.target);
  fill($("goal-choice"), goal.node);
}

const labelReading = () => [...state.uses.values()].includes("label") && LABEL_READING[state.target];

const choices = () => ({
  ...(labelReading() && { [labelReading()]: $(labelReading()).value }),
  source: state.source,
  target: state.target,
  reading: state.reading,
  uses: Object.fromEntries(state.uses),
  classes: state.target === "number" ? [] : classNames(),
});

function look() {
  working("Reading the file", async (report, isLatest) => {
    const preview = await finish(await post("preview", choices()), report);
    if (!isLatest()) return;
    $("project-name").value ||= preview.name;
    if (!state.preview) offerGoal(preview.references ? SCREENING : null);
    // Where the choices cannot work, the columns keep what was last known of them.
    const columns = preview.fault && state.preview ? state.preview.columns : preview.columns;
    update({ preview: { ...preview, columns }, fault: preview.fault ?? "" });
  });
}

export function begin(source) {
  $("setup").reset();
  update({ source, target: "class", reading: {}, uses: new Map(), preview: null });
  look();
}

function setUse(name, use) {
  const onlyOne = use === "id" || (use === "label" && state.target !== "tags");
  const others = [...state.uses].filter(([, old]) => old !== use || !onlyOne);
  update({ uses: new Map([...others, [name, use]]) });
  look();
}

function setTarget(target) {
  update({ target });
  offerGoal(null);
  look();
}

function setReading(name, value) {
  update({ reading: { ...state.reading, [name]: value }, uses: new Map(), preview: null });
  look();
}

function drawReading() {
  const changes = (name, read) => ({
    onchange: ({ target }) => setReading(name, target.value && read(target.value)),
  });
  const typed = (name) => element("input", { placeholder: "as found", ...changes(name, String) });
  const lines = (name) =>
    element("input", { placeholder: "as found", type: "number", min: 0, ...changes(name, Number) });
  const last = [
    ["", "As found"],
    ["keep", "Keep it"],
    ["drop", "Drop it: it is a total"],
  ];
  const keepsLast = changes("keep_last", (choice) => choice === "keep");
  fill(
    $("reading-fields"),
    field("Sheet", typed("sheet")),
    field("Lines to skip at the top", lines("skip_lines")),
    field("Header lines (0 for none)", lines("header_lines")),
    field("The last row", select(last, "", keepsLast)),
    field("Separator", typed("separator")),
    field("Encoding, such as cp1250", typed("encoding")),
  );
}

function column({ name, kind, reason }) {
  const answers = reason.includes("looks like the answers");
  const chosen = state.uses.get(name) ?? kind;
  const uses = Object.entries(chosen in USES ? USES : { [chosen]: chosen, ...USES });
  const why = answers ? "This looks like the answers. If it is, say whose: people’s or a machine’s." : reason;
  return element(
    "label",
    { className: "use" },
    text("b", name),
    select(uses, chosen, { ariaLabel: name, onchange: ({ target }) => setUse(name, target.value) }),
    text("small", why, answers ? "warn" : ""),
  );
}

function drawPreview({ preview }) {
  $("setup").hidden = !preview;
  if (!preview) return fill($("first-rows"));
  const { columns, header, rows, count, width, notes, classes } = preview;
  const cells = (tag, line) => element("tr", {}, ...line.map((cell) => text(tag, cell)));
  const table = element("table", {}, cells("th", header), ...rows.map((row) => cells("td", row)));
  const shown = width > columns.length ? `, of which the first ${columns.length} are shown` : "";
  fill(
    $("first-rows"),
    text("p", `${plural(count, "row")} and ${plural(width, "column")}${shown}. The first rows:`),
    element("div", { className: "wide" }, table),
    notes.map((note) => text("p", note, "soft")),
  );
  const focused = document.activeElement.closest("#columns select")?.ariaLabel;
  fill($("columns"), columns.map(column));
  [...$("columns").querySelectorAll("select")].find(({ ariaLabel }) => ariaLabel === focused)?.focus();
  say($("found-classes"), classes.length > 0 && `So far: ${classes.join(", ")}.`);
  const trust = "A machine’s answers belong under “A machine’s guesses”, where they are checked.";
  say(
    $("trusted"),
    preview.labeled > 0 && `${plural(preview.labeled, "label")} will be trusted as right. ${trust}`,
  );
  $("texts").hidden = preview.references || !columns.some(({ kind }) => kind === "text");
}

function create(event) {
  event.preventDefault();
  working("Making the project", async (report) => {
    const rest = { name: $("project-name").value, embedding: $("embedding").value, goal: goal.read() };
    const { path } = await finish(await post("create", { ...choices(), ...rest }), report);
    await openProject(path);
  });
}

export function start() {
  $("goal-choice").addEventListener("focusin", () =>
    goal.suggest([...new Set([...classNames(), ...state.preview.classes])]),
  );
  $("setup").onsubmit = create;
  for (const id of Object.values(LABEL_READING)) {
    $(id).onchange = look;
    watch(labelReading, () => Object.assign($(`${id}-field`), { hidden: labelReading() !== id }));
  }
  $("targets").onchange = (event) => setTarget(event.target.value);
  watch(
    ({ target }) => target,
    ({ target }) => {
      $("targets").querySelector(`[value=${target}]`).checked = true;
      $("names").hidden = target === "number";
      $("names").querySelector("h2").textContent = target === "tags" ? "Tags" : "Classes";
    },
  );
  $("back").onclick = () => working("Looking", () => update({ source: null }));
  watch(
    ({ source }) => source,
    ({ source }) => {
      $("source").textContent = source?.split(/[\\/]/).at(-1) ?? "";
      drawReading();
    },
  );
  watch(({ preview, uses }) => [preview, [...uses]], drawPreview);
  watch(
    ({ working: work, fault }) => [Boolean(work), fault],
    ({ working: work, fault, preview }) => {
      $("create").disabled = Boolean(work);
      if (fault && !preview) $("reading").open = true;
    },
  );
}
