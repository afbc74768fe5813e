// The labelled file, the report, and the link for colleagues.

import { attempt, call, state, update, watch } from "../labelling/state.js";
import { finish, link } from "../shared/api.js";
import { $, element, fill, optionsOf, progress, say, text } from "../shared/dom.js";
import { withQuotes } from "../shared/words.js";

const FORMATS = {
  ".csv": "CSV",
  ".tsv": "TSV",
  ".xlsx": "Excel",
  ".parquet": "Parquet",
  ".jsonl": "JSON Lines",
};
const DOING = { export: "Writing the file", report: "Writing the report" };

const fileLink = (errand, how) => link(`files/${errand}`, { how });

async function make(kind, body) {
  const working = (news) => update({ errand: { kind, progress: news ?? { doing: DOING[kind] } } });
  working();
  try {
    const started = await call(kind, body);
    const { note } = await finish(started, working);
    update({ errand: { kind, name: started.errand, note } });
    if (kind === "export") $("export-state").querySelector("a").click();
  } finally {
    if (state.errand.progress) update({ errand: null });
  }
}

function drawOptions({ options }) {
  if (!options) return;
  const own = FORMATS[options.ending] ?? options.ending.slice(1).toUpperCase();
  const formats = Object.entries({ ...FORMATS, [options.ending]: own });
  fill($("format"), optionsOf(formats));
  $("format").value = options.ending;
  $("project-path").textContent = options.path;
  $("share-link").value = options.link ?? "";
  $("shared").hidden = !options.link;
  $("not-shared").hidden = Boolean(options.link);
}

function drawErrand({ errand }) {
  const save = (words) => element("a", { href: fileLink(errand.name, "save"), download: "" }, words);
  const made = (kind) => errand?.kind === kind && errand.name;
  const working = (kind) => errand?.kind === kind && errand.progress && progress(errand.progress);
  const note = made("export") && text("span", `${withQuotes(errand.note)} `);
  say($("export-state"), working("export"), note, made("export") && save("Save the file again"));
  say($("report-state"), working("report"), made("report") && save("Save the report"));
  say(
    $("report"),
    made("report") && element("iframe", { src: fileLink(errand.name, "show"), title: "The report" }),
  );
  for (const id of ["export", "make-report"]) $(id).disabled = Boolean(errand?.progress);
}

export function enter() {
  // What was made earlier may lack the labels given since.
  if (!state.errand?.progress) update({ errand: null });
  attempt(async () => update({ options: await call("options") }));
}

export function start() {
  $("export").onclick = () =>
    attempt(() =>
      make("export", {
        ending: $("format").value,
        people_only: $("people-only").checked,
        tag_columns: $("tag-columns").checked,
      }),
    );
  $("make-report").onclick = () => attempt(() => make("report"));
  $("share-link").onfocus = () => $("share-link").select();
  watch(({ options }) => options, drawOptions);
  watch(({ errand }) => errand, drawErrand);
}
