// How a row is answered: one module for each kind of target, which its part of the template goes with.
// Each has `start()`, and `action(key)`: what that key does now, or nothing if it is the target's to leave.

import { target } from "../labelling/state.js";
import * as oneClass from "./class.js";
import * as number from "./number.js";
import * as tags from "./tags.js";

export const form = { class: oneClass, tags, number }[target];
