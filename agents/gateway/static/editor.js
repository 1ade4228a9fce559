// The editor: splits a text, shows suggestions, and asks for them again after each post-edit.

import { call } from "./api.js";
import { element, Row } from "./row.js";
import { sentences } from "./text.js";

const AHEAD = 6; // Segments kept fresh, from the one being edited.
const DRAFT = "catstream-draft-1"; // The work in this tab, so that a reload loses nothing.

const $ = (selector) => document.querySelector(selector);
let languages;
let job; // The translator, the profile and the segments.
let rows = [];
let postEdits = 1; // A row whose `asked` is lower has a stale suggestion.

/** Wraps an event handler so that its failure is shown. */
const reporting = (handler) => async (event) => {
  try {
    await handler(event);
  } catch (error) {
    $("#problem").textContent = error.message;
    $("#problem").hidden = false;
  }
};

function identify(row) {
  const { translator, profile, id } = job;
  return { translator, profile, id: `${id}/${row.index}`, source: row.segment.source };
}

async function refresh(from, count = AHEAD) {
  for (const row of rows.slice(from, from + count)) {
    if (!row.element.isConnected || !row.untouched || row.asked === postEdits) continue;
    const asked = (row.asked = postEdits);
    try {
      const answer = await call("translate", identify(row));
      if (row.untouched && row.asked === asked) row.suggest(answer);
    } catch (error) {
      row.asked = 0;
      throw error;
    }
  }
  keep();
}

async function confirmRow(row) {
  const text = row.box.value;
  if (row.busy || !text.trim()) return;
  if (!row.learned) {
    row.busy = true;
    row.draw();
    try {
      const outcome = await call("post-edit", { ...identify(row), post_edit: text });
      Object.assign(row.segment, { confirmed: text, terms: outcome.terms, pairs: outcome.learned });
      postEdits++;
      $("#problem").hidden = true;
    } finally {
      row.busy = false;
      row.draw();
      keep();
    }
  }
  // The next box is entered only when its suggestion is fresh, or typing would freeze a stale one.
  const next = rows.slice(row.index + 1).find((later) => !later.learned);
  if (!next) return;
  await refresh(next.index, 1);
  if (row.element.contains(document.activeElement) && row.learned) next.box.focus();
  await refresh(next.index);
}

function keep() {
  if (!job) return;
  $("#progress").textContent = `${rows.filter((row) => row.learned).length} of ${rows.length} segments confirmed`;
  try {
    sessionStorage.setItem(DRAFT, JSON.stringify(job));
  } catch {
    sessionStorage.removeItem(DRAFT); // The text is too long to keep. Post-edits are on the server.
  }
}

function addRow(segment, index) {
  const row = new Row(segment, index, languages);
  row.box.onfocus = reporting(() => refresh(index));
  row.box.oninput = () => {
    segment.text = row.box.value;
    row.draw();
    keep();
  };
  row.box.onkeydown = reporting(async (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    await confirmRow(row);
  });
  row.part("button").onclick = reporting(() => confirmRow(row));
  return row;
}

function show(newJob) {
  job = newJob;
  rows = job?.segments.map(addRow) ?? [];
  $("#segments").replaceChildren(...rows.map((row) => row.element));
  $("#start").hidden = Boolean(job);
  $("#work").hidden = !job;
  $("#problem").hidden = true;
  if (!job) return sessionStorage.removeItem(DRAFT);
  $("#whose").textContent = `${job.translator}, in the profile ${job.profile}`;
  for (const row of rows) row.draw();
  keep();
  rows.find((row) => !row.learned)?.box.focus();
}

async function loadLanguages() {
  languages ??= await call("languages");
  $("#languages").textContent = `${languages.source} → ${languages.target}`;
}

$("#start").onsubmit = reporting(async (event) => {
  event.preventDefault();
  await loadLanguages();
  const form = new FormData($("#start"));
  const translator = form.get("translator").trim() || "default";
  const profile = form.get("profile").trim() || translator;
  const segments = sentences(form.get("text"), languages.source);
  if (segments.length) show({ id: Math.random().toString(36).slice(2), translator, profile, segments });
});

$("#new").onclick = () => {
  const unconfirmed = rows.some((row) => !row.untouched && !row.learned);
  if (!unconfirmed || confirm("Leave the edits that you have not confirmed?")) show(null);
};

$("#save").onclick = () => {
  const text = job.segments.map(({ text, source, after }) => (text ?? source) + after).join("");
  const href = URL.createObjectURL(new Blob([`${text}\n`], { type: "text/plain" }));
  Object.assign(element("a"), { href, download: "translation.txt" }).click();
  URL.revokeObjectURL(href);
};

addEventListener("resize", () => rows.forEach((row) => row.fit()));

reporting(async () => {
  await loadLanguages();
  const draft = sessionStorage.getItem(DRAFT);
  if (draft) show(JSON.parse(draft));
  const { profiles } = await call("profiles");
  $("#profiles").replaceChildren(...profiles.map((name) => element("option", name)));
})();
