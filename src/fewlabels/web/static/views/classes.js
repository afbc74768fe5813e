// Adding, describing, renaming, merging and removing classes or tags.

import { poll } from "../labelling/loop.js";
import { attempt, call, noun, state, update, watch } from "../labelling/state.js";
import { $, button, element, field, fill, select, text } from "../shared/dom.js";
import { plural, quoted } from "../shared/words.js";

async function change(action, body) {
  update({ classList: (await call(action, body)).classes, editing: null });
  poll();
}

function form(words, control, submit, send) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(() => send(control.value));
  };
  const cancel = button("Cancel", () => update({ editing: null, fault: "" }));
  const actions = element(
    "div",
    { className: "actions" },
    element("button", { className: "primary" }, submit),
    cancel,
  );
  return element("form", { onsubmit }, field(words, control), actions);
}

const EDITS = {
  Describe: ({ name, description }) =>
    form(
      "What labellers see beneath its name. On texts, the model may learn from it too.",
      element("textarea", { value: description, rows: 2, maxLength: 1000, dir: "auto" }),
      "Save",
      (value) => change("describe_class", { name, description: value }),
    ),
  Rename: ({ name }) =>
    form(
      "New name",
      element("input", { value: name, required: true, maxLength: 200, dir: "auto" }),
      "Rename",
      (to) => change("rename_class", { name, to }),
    ),
  Merge({ name, count }) {
    const others = state.classList
      .filter((other) => other.name !== name)
      .map((other) => [other.name, other.name]);
    const words = `Give its ${plural(count, "row")} this ${noun}, and drop ${quoted(name)}. This cannot be undone.`;
    return form(words, select(others, "", { required: true }), "Merge", (to) =>
      change("rename_class", { name, to, merge: true }),
    );
  },
};

function line(known) {
  const { name, key, count, description } = known;
  const edit = state.editing?.name === name && EDITS[state.editing.kind](known);
  const kinds = Object.keys(EDITS).filter((kind) => kind !== "Merge" || state.classList.length > 1);
  const actions = [
    ...kinds.map((kind) => button(kind, () => update({ editing: { name, kind }, fault: "" }))),
    !count &&
      button("Remove", (event) => event.detail < 2 && attempt(() => change("remove_class", { name }))),
  ];
  return element(
    "div",
    { className: "case class" },
    element(
      "h3",
      {},
      key && element("kbd", {}, key),
      text("span", name),
      text("small", plural(count, "row")),
    ),
    !edit && element("div", { className: "actions" }, actions),
    edit || (description && text("p", description, "soft")),
  );
}

export const enter = () => attempt(() => change("classes"));

export function start() {
  $("add-class").onsubmit = (event) => {
    event.preventDefault();
    attempt(async () => {
      await change("add_class", { name: $("new-class").value });
      $("new-class").value = "";
    });
  };
  watch(
    ({ classList, editing }) => [classList, editing],
    ({ classList }) => {
      fill($("class-list"), (classList ?? []).map(line));
      $("class-list").querySelector("input, textarea, select")?.focus();
    },
  );
}
