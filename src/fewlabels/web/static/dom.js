// Users' text only ever becomes text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Text whose direction follows its own script.
export const text = (tag, content, className = "") => element(tag, { dir: "auto", className }, content);
