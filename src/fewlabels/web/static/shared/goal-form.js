// Choosing what "done" means, in plain words.

import { element, fill, text } from "./dom.js";

const percentage = (value, ariaLabel) =>
  element("input", {
    type: "number",
    min: 0.1,
    max: 99.9,
    step: "any",
    value,
    ariaLabel,
    className: "short",
  });

// `goal` is the one to start from, if any. `read` gives the choice as the server takes it.
export function goalForm(goal) {
  const usual = (kind, share) => Number((100 * (goal?.kind === kind ? goal.target : share)).toFixed(4));
  const targets = {
    right: percentage(usual("right", 0.95), "Percentage of right labels"),
    find: percentage(usual("find", 0.95), "Percentage to find"),
    width: percentage(usual("width", 0.1), "Width in points"),
  };
  const known = element("datalist", { id: "known-classes" });
  const wanted = element("input", { dir: "auto", placeholder: "class", ariaLabel: "The class to find" });
  wanted.value = goal?.wanted ?? "";
  wanted.setAttribute("list", known.id);
  const about = element("input", { dir: "auto", className: "long", ariaLabel: "What you are looking for" });
  about.placeholder = "If you like, describe them in a sentence";
  about.value = goal?.about ?? "";
  const kinds = {
    right: [
      "Get a label for every row",
      "The model labels what it can, until at least ",
      targets.right,
      "% are proved right.",
    ],
    find: [
      "Find the rows of one class",
      "Read until at least ",
      targets.find,
      "% of ",
      wanted,
      " are found.",
      about,
    ],
    width: [
      "Measure the classes",
      "Know each share, and the accuracy, to a range of ",
      targets.width,
      " points.",
    ],
    none: ["Just train a model", "Label the rows that teach it the most, and stop when you like."],
  };
  const node = element("div", { className: "goals", role: "radiogroup", ariaLabel: "Goal" }, known);
  for (const [kind, [title, ...words]] of Object.entries(kinds)) {
    const radio = element("input", {
      type: "radio",
      name: "goal",
      value: kind,
      checked: kind === (goal?.kind ?? "none"),
    });
    const details = element("span", { oninput: () => radio.click() }, words);
    node.append(element("label", {}, radio, text("b", title), details));
  }
  return {
    node,
    suggest: (names) =>
      fill(
        known,
        names.map((value) => element("option", { value })),
      ),
    read() {
      const kind = node.querySelector(":checked").value;
      return {
        kind,
        target: Number((targets[kind]?.value / 100).toFixed(6)),
        class: wanted.value,
        about: about.value,
      };
    },
  };
}
