// Keeps jobs in the browser, so that they outlive the tab. A keystroke rewrites only its segment.

import { $, say } from "./dom.js";

const VERSION = 1;
const STORES = ["jobs", "files", "segments"]; // Each key is an array that starts with the job's id.

let database;

function openDatabase() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("catstream", VERSION);
    request.onupgradeneeded = () => STORES.forEach((name) => request.result.createObjectStore(name));
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Runs `work` on the stores, and gives the results of the requests that it returns. */
async function transaction(mode, work) {
  try {
    const running = (await (database ??= openDatabase())).transaction(STORES, mode);
    const requests = work(...STORES.map((name) => running.objectStore(name))) ?? [];
    running.commit(); // At once, for the tab may be closing.
    await new Promise((oncomplete, onabort) => Object.assign(running, { oncomplete, onabort }));
    return requests.map((request) => request.result);
  } catch {
    say($("#storage-problem"), "This browser cannot keep your work. Save it before you close the tab.");
    return [];
  }
}

const keysOf = (id) => IDBKeyRange.bound([id], [id, Infinity]);

export function storeFile(id, file) {
  return transaction("readwrite", (_, files) => [files.put(file, [id])]);
}

export function storeChanges(summary, changed) {
  return transaction("readwrite", (jobs, _, segments) => {
    jobs.put(summary, [summary.id]);
    for (const segment of changed) segments.put({ ...segment }, [summary.id, segment.index]);
  });
}

/** The job's summary, its file and the segments that have changed, unless it is not here. */
export async function loadDraft(id) {
  const [summary, file, segments] = await transaction("readonly", (jobs, files, segments) => [
    jobs.get([id]),
    files.get([id]),
    segments.getAll(keysOf(id)),
  ]);
  return summary && file && { summary, file, segments };
}

/** The summaries, latest first. */
export async function listDrafts() {
  const [summaries = []] = await transaction("readonly", (jobs) => [jobs.getAll()]);
  return summaries.sort((a, b) => b.time - a.time);
}

export function discardDraft(id) {
  return transaction("readwrite", (...stores) => stores.map((store) => store.delete(keysOf(id))));
}
