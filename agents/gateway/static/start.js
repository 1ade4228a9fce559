// The first page: a text or a file to translate, and the jobs that this browser has kept.

import { call, Refusal } from "./api.js";
import { $, element, fill, fromTemplate, say, when } from "./dom.js";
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
  const openPicked = opening(async ({ dataTransfer, target }) => {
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
  const { name, profiles } = settings.caller; // A personal token works under one name only.
  if (name) Object.assign(fields.translator, { value: name, readOnly: true });
  if (name) fields.profile.placeholder = profiles[0];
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
  const { name } = settings.caller;
  const latest = drafts.find((each) => !name || each.translator === name);
  if (latest && (name ? !fields.profile.value : !fields.translator.value)) chooseAsIn(latest);
  setLanguage(fields.text, chosenPair()[0]);
}

function chooseAsIn(latest) {
  fields.translator.value = latest.translator;
  fields.profile.value = latest.profile === defaultProfile(latest.translator) ? "" : latest.profile;
  fields.pair.selectedIndex = Math.max(0, settings.pairs.map(pairName).indexOf(pairName(latest.languages)));
}

export async function listProfiles() {
  const { profiles } = await call("v1/profiles", { query: pairQuery(chosenPair()) });
  $("#profiles").replaceChildren(...(settings.caller.profiles ?? profiles).map((name) => element("option", name)));
}

const chosenPair = () => settings.pairs[fields.pair.selectedIndex];
const defaultProfile = (translator) => settings.caller.profiles?.[0] ?? translator;

function choices(title) {
  const translator = fields.translator.value.trim() || "default";
  const { profiles } = settings.caller;
  const profile = fields.profile.value.trim() || defaultProfile(translator);
  if (profiles && !profiles.includes(profile)) throw new Refusal(`Your token is only for these profiles: ${profiles.join(", ")}.`);
  return { title, languages: chosenPair(), translator, profile };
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
  const facts = [progress(summary), isUnsaved(summary) && "not saved", pairName(languages), profile, when(time / 1000)];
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
