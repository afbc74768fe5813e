// A digit acts at once as a key, but may turn out to have been the start of a name, such as "1st class".

// Milliseconds after a digit within which what follows is likely, or may still be, the same word.
const LIKELY = 700;
const POSSIBLE = 2000;
const MOST_DIGITS = 5;

// The latest digits, each with the `effect` that it had; when the last came; and how soon text followed.
let presses = [];
let pressedAt = Number.NEGATIVE_INFINITY;
let gap = null;

const since = () => performance.now() - pressedAt;

export function noteDigit(digit, effect) {
  const joins = gap === null && since() < LIKELY && presses.length < MOST_DIGITS;
  presses = [...(joins ? presses : []), { digit, effect }];
  pressedAt = performance.now();
  gap = null;
}

// Call it when text is typed.
export function noteText() {
  gap ??= since();
}

// The digits that may belong before what is typed, their effects, and whether that is `likely`; or null.
export function digitsBefore() {
  if (!presses.length || (gap ?? since()) >= POSSIBLE) return null;
  return {
    digits: presses.map(({ digit }) => digit).join(""),
    effects: presses.map(({ effect }) => effect),
    likely: (gap ?? since()) < LIKELY,
  };
}

export function forgetDigits() {
  presses = [];
}
