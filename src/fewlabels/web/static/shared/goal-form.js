// Choosing what "done" means, in plain words.

import { element, fill, optionsOf, text } from "./dom.js";

const numberBox = (properties) => element("input", { type: "number", step: "any", ...properties });

// `goal` is the one to start from, if any. `read` gives the choice as the server takes it.
export function goalForm(goal, target) {
  const percentage = (kind, usual, ariaLabel) => {
    const value = Number((100 * (goal?.kind === kind ? goal.target : usual)).toFixed(4));
    return numberBox({ min: 0.1, max: 99.9, value, ariaLabel, className: "short" });
  };
  const amounts = {
    right: percentage("right", 0.95, "Percentage of right labels"),
    find: percentage("find", 0.95, "Percentage to find"),
    width:
      target === "number"
        ? numberBox({ min: 0, value: goal?.target ?? "", ariaLabel: "Width" })
        : percentage("width", 0.1, "Width in points"),
  };
  const noun = target === "tags" ? "tag" : "class";
  const known = element("datalist", { id: "known-classes" });
  const wanted = element("input", { dir: "auto", placeholder: noun, ariaLabel: `The ${noun} to find` });
  wanted.value = goal?.wanted ?? "";
  wanted.setAttribute("list", known.id);
  const about = element("input", { dir: "auto", className: "long", ariaLabel: "What you are looking for" });
  about.placeholder = "If you like, describe them in a sentence";
  about.value = goal?.about ?? "";

  // Each goal's title, and then its sentence.
  const proved = (words) => ["The model labels what it can, until at least ", amounts.right, words];
  const found = ["Read until at least ", amounts.find, "% of ", wanted, " are found.", about];
  const measured = (what, unit) => [`Know ${what} to a range of `, amounts.width, unit];
  const none = ["Just train a model", "Label the rows that teach it the most, and stop when you like."];
  const kinds = {
    class: {
      right: ["Get a label for every row", proved("% are proved right.")],
      find: ["Find the rows of one class", found],
      width: ["Measure the classes", measured("each share, and the accuracy,", " points.")],
      none,
    },
    tags: {
      right: ["Get tags for every row", proved("% of rows are proved to have exactly the right ones.")],
      find: ["Find the rows with one tag", found],
      width: ["Measure the tags", measured("each share, and the model’s score,", " points.")],
      none,
    },
    number: {
      width: ["Measure the mean", measured("the mean, and the model’s error,", " in the number’s unit.")],
      none,
    },
  }[target];

  const node = element("div", { className: "goals", role: "radiogroup", ariaLabel: "Goal" }, known);
  for (const [kind, [title, sentence]] of Object.entries(kinds)) {
    const checked = kind === (goal?.kind in kinds ? goal.kind : "none");
    const radio = element("input", { type: "radio", name: "goal", value: kind, checked });
    const details = element("span", { oninput: () => radio.click() }, sentence);
    node.append(element("label", {}, radio, text("b", title), details));
  }
  return {
    node,
    suggest: (names) => fill(known, optionsOf(names.map((name) => [name]))),
    read() {
      const kind = node.querySelector(":checked").value;
      const typed = amounts[kind]?.valueAsNumber;
      if (Number.isNaN(typed)) throw new Error("The goal lacks its number.");
      const amount = target === "number" ? typed : Number((typed / 100).toFixed(6));
      return { kind, target: amount, class: wanted.value, about: about.value };
    },
  };
}
