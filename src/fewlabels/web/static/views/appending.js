// Adding the rows of another file, such as a second database's references.

import { poll } from "../labelling/loop.js";
import { attempt, call, update, watch } from "../labelling/state.js";
import { finish, upload } from "../shared/api.js";
import { $, progress, say } from "../shared/dom.js";
import { plural, withQuotes } from "../shared/words.js";

async function append(file) {
  const working = (news) => update({ appending: { progress: news ?? { doing: `Adding ${file.name}` } } });
  let outcome = null;
  working();
  try {
    const { largest_upload: most } = await call("options");
    const source = await upload(file, most, "Use “fewlabels append”.");
    outcome = await finish(await call("append", { source }), working);
  } finally {
    update({ appending: outcome });
  }
  poll();
}

function draw({ appending }) {
  const { progress: news, added, notes } = appending ?? {};
  const outcome = notes && `Added ${plural(added, "row")}. ${withQuotes(notes.join(" "))}`;
  say($("appending"), news && progress(news), outcome);
  $("append").disabled = Boolean(news);
}

export function start() {
  $("append").onclick = () => $("file").click();
  $("file").onchange = () => {
    const [file] = $("file").files;
    $("file").value = "";
    if (file) attempt(() => append(file));
  };
  watch(({ appending }) => appending, draw);
}
