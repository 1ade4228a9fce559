// What the server offers and takes: language pairs, file extensions and limits.

import { call } from "./api.js";

/** Empty until `loadSettings` has succeeded. */
export const settings = {};

export async function loadSettings() {
  Object.assign(settings, await call("editor/settings"));
}

/** The query that sends a call to the model for these languages. */
export function pairQuery([source_language, target_language]) {
  return { source_language, target_language };
}

export const pairName = (languages) => languages.join(" → ");
