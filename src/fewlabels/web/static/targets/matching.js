// The classes that a typed text may mean.

const FITS = ["exact", "completion", "similar"];

const plain = (name) =>
  name
    .normalize("NFC")
    .toLowerCase()
    .replace(/(?<=\p{L})-(?=\p{L})|[\s_]+/gu, " ")
    .trim();

// A digit that begins another class's name must stay free for typing that name.
export const usableKey = ({ name, key }, classes) =>
  key && !classes.some((other) => other.name !== name && other.name.startsWith(key)) ? key : null;

// Each offer is a class with its `fit`, the best first. A new class comes last, if one may be added.
export function offers(typed, classes, mayAdd) {
  if (!typed) return classes;
  const alike = classes.filter(({ name }) => plain(name) === plain(typed));
  const exact = classes.find(({ name }) => name === typed) ?? (alike.length === 1 ? alike[0] : null);
  const begins = ({ name }) => Number(plain(name).startsWith(plain(typed)));
  const found = classes
    .map((known) => ({ ...known, fit: known === exact ? "exact" : fit(typed, known) }))
    .filter((offer) => offer.fit)
    .sort((a, b) => FITS.indexOf(a.fit) - FITS.indexOf(b.fit) || begins(b) - begins(a));
  return mayAdd && !alike.length ? [...found, { name: typed, fit: "new" }] : found;
}

function fit(typed, { name, key }) {
  const [wanted, known] = [plain(typed), plain(name)];
  const words = known.split(" ");
  if (wanted.split(" ").every((part) => words.some((word) => word.startsWith(part)))) return "completion";
  const slips = wanted.length > 5 ? 2 : Number(wanted.length > 2);
  // A name that was typed twice, or after stray letters, has the class inside it.
  const overlaps = known.includes(wanted) || (known.length > 2 && wanted.includes(known));
  return typed === key || overlaps || edits(known, wanted) <= slips ? "similar" : null;
}

// The letters to insert, delete, replace or swap with their neighbour.
function edits(a, b) {
  const table = [[...Array(b.length + 1).keys()]];
  for (let i = 1; i <= a.length; i++) {
    table.push([i]);
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      table[i][j] = Math.min(
        table[i - 1][j] + 1,
        table[i][j - 1] + 1,
        table[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]),
        swapped ? table[i - 2][j - 2] + 1 : Number.POSITIVE_INFINITY,
      );
    }
  }
  return table[a.length][b.length];
}
