// The start page: choosing a project to reopen, or a file to start from.

import { post, upload } from "./shared/api.js";
import { $, element, fill, progress, say, text } from "./shared/dom.js";
import { size, withQuotes } from "./shared/words.js";
import * as setup from "./start/setup.js";
import { openProject, state, update, watch, working } from "./start/state.js";

const RECENT = 3;

const when = (seconds) =>
  new Date(1000 * seconds).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
const line = (name, note, onclick) => element("button", { onclick }, text("span", name), text("small", note));

const browse = (folder) =>
  working("Looking", async () => update({ listing: await post("browse", { folder }) }));

function beginWith(file) {
  if (!file) return;
  working(`Copying ${file.name}`, async () =>
    setup.begin(await upload(file, state.listing.largest_upload, "Take it from its folder, below.")),
  );
}

function drawProjects(node, projects) {
  const reopen = ({ name, changed, path }) =>
    line(name, when(changed), () => working(`Opening ${name}`, () => openProject(path)));
  say(node, projects.length > 0 && text("h2", "Go on with a project"), projects.map(reopen));
}

function draw({ listing }) {
  if (!listing) return;
  const { projects, files, folders, folder, parent } = listing;
  drawProjects($("projects"), projects);
  $("limit").textContent = `Up to ${size(listing.largest_upload)}. It stays on this machine.`;
  $("folder").textContent = folder;
  $("home").textContent = listing.home;
  fill(
    $("entries"),
    (listing.pictures || (folder !== listing.home && folders.length > 0)) &&
      line("The pictures in this folder, and in those within it", "start", () => setup.begin(folder)),
    files.map(({ name, size: bytes, path }) => line(name, size(bytes), () => setup.begin(path))),
    folders.map(({ name, path }) => line(`${name}/`, "folder", () => browse(path))),
    parent && line("../", "the folder above", () => browse(parent)),
  );
}

setup.start();
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  beginWith($("file").files[0]);
  $("file").value = "";
};
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    $("drop").classList.toggle("over", kind === "dragover");
    if (kind === "drop") beginWith(event.dataTransfer.files[0]);
  });
}
watch(({ listing }) => listing, draw);
watch(
  ({ source, listing }) => [source, Boolean(listing)],
  ({ source, listing }) => {
    $("choosing").hidden = Boolean(source) || !listing;
    $("setting-up").hidden = !source;
    // Whoever gives yesterday's command again has not seen the list, and may want yesterday's work.
    drawProjects($("earlier"), source && source === listing.offered ? listing.projects.slice(0, RECENT) : []);
  },
);
watch(
  ({ working: work }) => work,
  ({ working: work }) => say($("working"), work && progress(work)),
);
watch(
  ({ fault }) => fault,
  ({ fault }) => say($("trouble"), withQuotes(fault)),
);
await browse();
if (state.listing?.offered) setup.begin(state.listing.offered);
