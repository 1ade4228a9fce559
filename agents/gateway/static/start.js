// The first page: a text or a file to translate, and the jobs that this browser has kept.

import { call } from "./api.js";
import { $, element, fill, fromTemplate, say } from "./dom.js";
import { discardDraft, listDrafts } from "./drafts.js";
import { openFile } from "./files.js";
import { isUnsaved, progress } from "./job.js";
import { reporting } from "./reporting.js";
import { pairName, pairQuery, setLanguage, settings } from "./settings.js";
import { claim } from "./tabs.js";

const TITLE_CHARACTERS = 60;

const form = $("#new-job");
const fields = form.elements;

/** `onOpen` gets each new job. */
export function setUpStart(onOpen) {
  const opening = (open) =>
    reporting($("#open-problem"), async (event) => {
      event.preventDefault();
      if (!fields.translator.reportValidity() || !fields.profile.reportValidity()) return;
      form.inert = true;
      onOpen(await open(event).finally(() => (form.inert = false)));
    });
  const openPicked = opening(({ dataTransfer, target }) => {
    const [file] = (dataTransfer ?? target).files;
    fields.file.value = ""; // Or picking it again, once it is mended, would fire no event.
    return openFile(file, choices(file.name));
  });
  const withFiles = (handler) => (event) => event.dataTransfer.types.includes("Files") && handler(event);

  fields.pair.replaceChildren(...settings.pairs.map((pair) => element("option", pairName(pair))));
  fields.pair.closest("label").hidden = settings.pairs.length < 2;
  fields.pair.onchange = reporting($("#open-problem"), () => {
    setLanguage(fields.text, chosenPair()[0]);
    return listProfiles();
  });
  fields.text.oninput = () => say($("#open-problem"));
  form.onsubmit = opening(openText);
  Object.assign(fields.file, { accept: settings.extensions.join(","), onchange: openPicked });
  $("#choose-file").onclick = () => fields.file.click();
  form.addEventListener("dragover", withFiles((event) => event.preventDefault()));
  form.addEventListener("drop", withFiles(openPicked));
}

export async function showStart() {
  fields.text.focus(); // `autofocus` passes over a box that is hidden when the page loads.
  const drafts = await listDrafts();
  $("#kept").hidden = !drafts.length;
  fill($("#drafts"), drafts.map(draftItem));
  if (drafts.length && !fields.translator.value) chooseAsIn(drafts[0]);
  setLanguage(fields.text, chosenPair()[0]);
}

function chooseAsIn(latest) {
  fields.translator.value = latest.translator;
  fields.profile.value = latest.profile === latest.translator ? "" : latest.profile;
  fields.pair.selectedIndex = Math.max(0, settings.pairs.map(pairName).indexOf(pairName(latest.languages)));
}

export async function listProfiles() {
  const { profiles } = await call("v1/profiles", { query: pairQuery(chosenPair()) });
  $("#profiles").replaceChildren(...profiles.map((name) => element("option", name)));
}

const chosenPair = () => settings.pairs[fields.pair.selectedIndex];

function choices(title) {
  const translator = fields.translator.value.trim() || "default";
  return { title, languages: chosenPair(), translator, profile: fields.profile.value.trim() || translator };
}

async function openText() {
  const text = fields.text.value.trim();
  const title = text.length > TITLE_CHARACTERS ? `${text.slice(0, TITLE_CHARACTERS)}…` : text;
  const job = await openFile(new File([`${text}\n`], "text.txt"), choices(title));
  fields.text.value = "";
  return job;
}

function draftItem(summary) {
  const { id, title, languages, profile, time } = summary;
  const node = fromTemplate("#draft");
  const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const facts = [progress(summary), isUnsaved(summary) && "not saved", pairName(languages), profile, when];
  Object.assign($("a", node), { href: `#${id}`, textContent: title });
  say($(".muted", node), facts.filter(Boolean).join(" · "));
  $("button", node).onclick = async () => {
    const latest = (await listDrafts()).find((each) => each.id === id) ?? summary;
    if (isUnsaved(latest) && !confirm("This translation is not saved to a file. Discard it?")) return;
    claim(id);
    await discardDraft(id);
    await showStart();
  };
  return node;
}
