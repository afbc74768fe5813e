// Numbers and answers, in words.

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const size = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${Math.ceil(bytes / 1e6)} MB`;
export const quoted = (name) => `“${name}”`;
export const person = (who) => who ?? "someone unnamed";

// Rounded outwards, so that it never claims more than the exact interval.
export const range = ({ low, high }) =>
  `${Math.floor(100 * low + 1e-9)}% to ${Math.ceil(100 * high - 1e-9)}%`;

// A label is a class, a list of tags or a number.
export const labelWords = (label) => (Array.isArray(label) ? label.join("; ") || "no tag" : String(label));
export const quotedLabel = (label) => quoted(labelWords(label));

export const votes = (row) =>
  row.votes.map((vote) => `${quotedLabel(vote.label)} by ${person(vote.who)}`).join(", ");

// Where a row stands, to follow "Row 7 is".
export function standing(row) {
  if (row.in_review) return "waiting for a second look";
  if (row.disputed) return `in disagreement: ${votes(row)}`;
  if (row.label !== null) return `labelled ${quotedLabel(row.label)}${row.who ? ` by ${row.who}` : ""}`;
  return row.skipped ? `skipped${row.who ? ` by ${row.who}` : ""}` : "without a label";
}

// The server's sentences put commands between backticks.
export const withQuotes = (sentence) => sentence.replace(/`([^`]*)`/g, "“$1”");
