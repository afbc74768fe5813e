// The goal, the forecast, the advice and the figures, beneath the row.

import { $, button, element, fill, progress, say, text } from "../shared/dom.js";
import { goalForm } from "../shared/goal-form.js";
import { count, plural, range, withQuotes } from "../shared/words.js";
import { poll } from "./loop.js";
import { call, state, target, watch } from "./state.js";

const percent = (share) => `${Math.round(100 * share)}%`;

function bar({ low, high }, className) {
  const span = element("div");
  Object.assign(span.style, { marginLeft: percent(low), width: percent(high - low) });
  return element("div", { className: `track ${className}` }, span);
}

// A value is given only if its interval says something. An amount, unlike a share, comes in words.
function estimate(figure) {
  const { name, informative, words } = figure;
  const value = informative && element("b", {}, `${words?.value ?? percent(figure.value)} `);
  return element(
    "div",
    { className: "estimate" },
    text("span", name),
    element("span", {}, value, words?.range ?? range(figure)),
    !words && bar(figure, informative ? "" : "vague"),
  );
}

function drawFigures({ status }) {
  const estimates = status?.figures?.estimates ?? [];
  const rows = estimates[0]?.n;
  const heading = rows && text("h3", `95% intervals, from ${plural(rows, "row")} drawn at random`);
  say($("figures"), heading, rows && estimates.map(estimate));
}

function forecast({ met, likely_met: likely, labels_left: left }, { labeled }) {
  if (met) return [text("p", "Done", "forecast"), bar({ low: 0, high: 1 }, "done")];
  if (left === null) return likely ? [text("p", "Likely done, but not proved", "forecast")] : [];
  return [
    text("p", `About ${count(left)} more ${left === 1 ? "label" : "labels"}`, "forecast"),
    bar({ low: 0, high: labeled / (labeled + left || 1) }, ""),
  ];
}

function changeGoal() {
  const form = goalForm(state.status.aim, target);
  form.suggest(state.status.classes.map(({ name }) => name));
  fill($("goal-choice"), form.node);
  $("goal-fault").hidden = true;
  $("goal-form").onsubmit = async (event) => {
    event.preventDefault();
    try {
      await call("set_goal", { goal: form.read() });
      $("goal-dialog").close();
      poll();
    } catch (error) {
      Object.assign($("goal-fault"), { textContent: error.message, hidden: false });
    }
  };
  $("goal-dialog").showModal();
}

function drawGoal({ status }) {
  if (!status) return;
  const goal = status.aim && status.goal;
  const advice = goal ? goal.advice : !status.aim && status.figures?.advice;
  fill(
    $("goal"),
    element(
      "h3",
      {},
      status.aim ? "Goal" : "No goal is set",
      status.owner && button(status.aim ? "Change" : "Set one", changeGoal, "link"),
    ),
    goal && forecast(goal, status.counts),
    goal && text("p", withQuotes(goal.text)),
    advice
      ? text("p", withQuotes(advice), "advice")
      : !status.trouble && progress({ doing: "Working out where things stand" }),
  );
}

export function start() {
  $("goal-cancel").onclick = () => $("goal-dialog").close();
  watch(({ status }) => status?.figures, drawFigures);
  watch(
    ({ status: now }) => now && [now.aim, now.goal, now.figures?.advice, now.owner, now.trouble],
    drawGoal,
  );
}
