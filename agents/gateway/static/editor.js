// Starts the editor, and shows the first page or the job whose id is in the address.

import { connection, unlessUnavailable } from "./api.js";
import { $, say } from "./dom.js";
import { loadDraft } from "./drafts.js";
import { Job } from "./job.js";
import { loadSettings, pairName, settings } from "./settings.js";
import { listProfiles, setUpStart, showStart } from "./start.js";
import { claim, onClaim } from "./tabs.js";
import { Work } from "./work.js";

let work; // Unless the first page is shown.

function show(job, notice = "") {
  work?.close();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  $("#start").hidden = Boolean(job);
  $("#work").hidden = !job;
  say($("#notice"), notice);
  say($("#languages"), (job ? [job.summary.languages] : settings.pairs).map(pairName).join(", "));
  const reviewed = job ? { profile: job.summary.profile, pair: job.summary.languages } : {};
  $("#to-review").hash = new URLSearchParams(reviewed);
  work = job && new Work(job);
  if (job) claim(job.summary.id);
  else showStart();
}

function goTo(job, notice) {
  history.pushState(null, "", job ? `#${job.summary.id}` : location.pathname);
  show(job, notice);
}

async function followAddress() {
  const id = location.hash.slice(1);
  const draft = id && (await loadDraft(id));
  const [{ name }, owner] = [settings.caller, draft && draft.summary.translator];
  if (draft && name && name !== owner) show(undefined, `That translation is by ${owner}, and this token is for ${name}.`);
  else if (draft) show(new Job(draft));
  else show(undefined, id && "That translation is not kept in this browser.");
}

/** Makes whichever call is due. If none is, any will do to learn that the server is back. */
async function connect() {
  if (work?.resume()) return;
  if (!settings.pairs) {
    await loadSettings();
    $("#to-review").hidden = settings.caller.role === "translator";
    $("#to-live").hidden = Boolean(settings.caller.name);
    setUpStart(goTo);
    addEventListener("hashchange", followAddress);
    await followAddress();
  }
  await listProfiles();
}

$("#new").onclick = () => {
  const { unfinished } = work;
  if (!unfinished || confirm(`${unfinished} It stays in this browser, on the first page. Leave it for now?`)) goTo();
};

addEventListener("beforeunload", (event) => {
  if (work?.unfinished) event.preventDefault();
});

onClaim((id) => {
  if (id === work?.job.summary.id) goTo(undefined, "That translation was opened or discarded in another tab.");
});

connection.addEventListener("change", () => {
  say($("#connection"), connection.problem && `${connection.problem} Your work is kept here.`);
});
connection.addEventListener("retry", () => connect().catch(unlessUnavailable));
connect().catch(unlessUnavailable);
