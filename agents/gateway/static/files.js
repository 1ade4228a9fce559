// Opens a file as a job, and saves a job as a file. The server reads and writes the formats.

import { call, Refusal } from "./api.js";
import { count, element } from "./dom.js";
import { storeFile } from "./drafts.js";
import { Job } from "./job.js";
import { settings } from "./settings.js";

const LISTED = 8; // How many segments a notice names.

/** `choices` are the job's title, languages, translator and profile. */
export async function openFile(picked, choices) {
  if (picked.size > settings.maxFileBytes) throw new Refusal(settings.tooLarge);
  const file = { name: picked.name, data: await inBase64(picked) };
  file.segments = await call("editor/open", { body: { ...file, languages: choices.languages } });
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  await storeFile(id, file);
  return new Job({ summary: { id, ...choices, edits: 0, savedEdits: 0 }, file });
}

/** Downloads the translation, and returns a notice of what is unfinished in it. */
export async function saveFile(job) {
  const { name, data } = job.file;
  const { languages, edits } = job.summary;
  const targets = changedTargets(job);
  const saved = await call("editor/save", { body: { name, data, languages, targets } });
  download(saved.name, Uint8Array.from(atob(saved.data), (byte) => byte.charCodeAt(0)));

  const refused = Object.keys(saved.refused).map((index) => job.segments[index]);
  for (const segment of refused) segment.refusal = cannotHold(saved.refused[segment.index]);
  if (!refused.length) job.summary.savedEdits = edits;
  job.changed(refused);

  const pending = job.segments.filter((each) => each.isPending && !refused.includes(each));
  return [
    `Saved ${saved.name}.`,
    listing("Not confirmed", pending.filter((each) => !each.isBlank)),
    listing("Left in the source language", pending.filter((each) => each.isBlank && !(each.isCovered && targets[each.index]))),
    listing("Left as before, because of an error", refused),
  ].join(" ").trim();
}

export const cannotHold = (problem) => `The file cannot hold this translation: ${problem}.`;

/** Why the job's file could not hold this text as the segment's translation, if it could not. */
export async function formatProblem(job, { index }, text) {
  const segment = job.file.segments[index];
  return segment.rules ? (await call("editor/check", { body: { segment, text } })).problem : "";
}

/** For each segment that differs from the file's, by index: its text, and whether that is confirmed and typed. */
function changedTargets(job) {
  const found = {};
  for (const segment of job.segments.filter((each) => each.isEditable)) {
    const { target, state } = job.file.segments[segment.index];
    const text = segment.isBlank ? "" : segment.text;
    if (text === target && segment.isConfirmed === (state === "confirmed")) continue;
    found[segment.index] = [text, segment.isConfirmed, segment.isTyped];
    for (const { index } of job.coveredBy(segment)) found[index] = ["", segment.isConfirmed];
  }
  return found;
}

function listing(heading, segments) {
  const numbers = segments.slice(0, LISTED).map((each) => each.index + 1);
  if (segments.length > LISTED) numbers.push("…");
  return segments.length ? `${heading}: ${count(segments.length, "segment")} (${numbers.join(", ")}).` : "";
}

function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(";base64,")[1] ?? "");
    reader.onerror = () => reject(new Refusal(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  element("a", "", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
