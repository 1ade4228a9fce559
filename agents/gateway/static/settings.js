// What the server offers and takes: language pairs, file extensions and limits. And who is calling.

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

/** Gives an element its language and direction, which its first word would often get wrong. */
export function setLanguage(node, code) {
  return Object.assign(node, { lang: code.replaceAll("_", "-"), dir: settings.rightToLeft.includes(code) ? "rtl" : "ltr" });
}

export const pairName = (languages) => languages.join(" → ");
export const profilePath = (profile) => `v1/profiles/${encodeURIComponent(profile)}`;
