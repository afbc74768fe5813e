// The box in which an answer is typed, which has the keyboard unless something else needs it.

import { $ } from "../shared/dom.js";
import { target, update, watch } from "./state.js";

// On a touch screen, focus covers the row with a keyboard, which only a number always needs.
export function focusBox() {
  if (target !== "number" && matchMedia("(pointer: coarse)").matches) document.activeElement.blur();
  else $("search").focus({ preventScroll: true });
}

// A click handler that tells `action` the kind of input. The second click of a double click has a `detail` of 2.
export const onClick = (action) => (event) => {
  if (event.detail < 2) action(event.detail ? "pointer" : "key");
  else update({ hint: "Ignored: that was the second press of a double click." });
  focusBox();
};

export function start() {
  watch(
    ({ typed }) => typed,
    ({ typed }) => {
      if ($("search").value !== typed) $("search").value = typed;
    },
  );
  focusBox();
}
