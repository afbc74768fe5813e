// Building the page. Users' text only ever becomes text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, ...children);
  return node;
}

// Children that are false, null or "" are left out, so that `condition && child` works.
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
}

// Text whose direction follows its own script.
export const text = (tag, content, className = "") => element(tag, { dir: "auto", className }, content);

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", dir: "auto", className, onclick }, label);

export const field = (label, control) =>
  element("label", { className: "field" }, text("span", label), control);

// `choices` are pairs of a value and its words.
export const optionsOf = (choices) => choices.map(([value, words]) => element("option", { value }, words));

export const select = (choices, value, properties = {}) =>
  Object.assign(element("select", properties, optionsOf(choices)), { value });

// Shows a line, or hides it if there is nothing to say.
export function say(node, ...children) {
  fill(node, ...children);
  node.hidden = !node.firstChild;
}

// Long work: its name, and a bar that sweeps if the share done is not known.
export function progress({ doing, share }) {
  const known = share !== null && share !== undefined;
  return element(
    "span",
    { className: "working" },
    element("progress", known ? { value: share } : {}),
    known ? `${doing}: ${Math.floor(100 * share)}%` : `${doing}…`,
  );
}

// Marks a scrolling box for as long as part of it is out of sight below.
export function signalMore(box) {
  const mark = () =>
    box.parentNode.classList.toggle("more", box.scrollHeight - box.scrollTop > box.clientHeight + 8);
  box.addEventListener("scroll", mark);
  box.addEventListener("load", mark, true);
  new ResizeObserver(mark).observe(box);
  new MutationObserver(mark).observe(box, { childList: true, subtree: true });
}
