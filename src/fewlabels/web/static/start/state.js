// All that the start page knows.

import { post } from "../shared/api.js";
import { store } from "../shared/store.js";

export const { state, update, watch } = store({
  listing: null,
  // The file being set up, what each row gets, how to read it, the uses chosen for its columns, and how it then reads.
  source: null,
  target: "class",
  reading: {},
  uses: new Map(),
  preview: null,
  working: null,
  fault: "",
});

let latest = 0;

// Runs one piece of work, with its progress. `work` is told whether a later one has taken its place.
export async function working(doing, work) {
  const turn = ++latest;
  const isLatest = () => turn === latest;
  const report = (news) => isLatest() && update({ working: news ?? { doing } });
  update({ fault: "", working: { doing } });
  try {
    await work(report, isLatest);
  } catch (error) {
    if (isLatest()) update({ fault: error.message });
  }
  if (isLatest()) update({ working: null });
}

export async function openProject(path) {
  location.assign(`./?${new URLSearchParams(await post("open", { path }))}`);
}
