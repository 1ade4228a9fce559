// The dialog in which a profile's terms are searched, added, changed, forbidden and removed.

import { call, connection } from "./api.js";
import { $, fromTemplate, say } from "./dom.js";
import { reporting } from "./reporting.js";
import { pairQuery } from "./settings.js";

const ORIGINS = { glossary: "Glossary", user: "Added", correction: "Corrected" };

let job; // Its summary.
let onChange;
let nextPage = null;
let searches = 0;

const action = (handler) => reporting($("#terms-problem"), handler);

export function showTerms(summary, search, afterChange) {
  [job, onChange] = [summary, afterChange];
  say($("#terms h2"), `Terms of the profile ${job.profile}`);
  $("#term-search").value = search;
  $("#term-list").replaceChildren();
  $("#terms").showModal();
  action(() => list())();
}

function callTerms({ query, ...options }) {
  const path = `v1/profiles/${encodeURIComponent(job.profile)}/terms`;
  return call(path, { ...options, query: { ...query, ...pairQuery(job.languages) } });
}

async function list(start = 0) {
  const [asked, search] = [++searches, $("#term-search").value.trim()];
  const page = await callTerms({ query: { search, start } }).catch((error) => {
    if (error.status === 404) return { terms: [], next: null }; // The profile has learned nothing yet.
    throw error;
  });
  if (asked !== searches) return;
  if (!start) $("#term-list").replaceChildren();
  $("#term-list").append(...page.terms.map(item));
  nextPage = page.next;
  $("#more-terms").hidden = nextPage === null;
  const none = search ? "No term has those letters." : "There are no terms yet.";
  say($("#no-terms"), start || page.terms.length ? "" : none);
}

async function change(request) {
  await callTerms(request);
  onChange();
  await list();
}

function add(source, target, forbidden) {
  return change({ body: { source, target, forbidden, translator: job.translator } });
}

function remove(source, target) {
  return change({ method: "DELETE", query: { source, target, translator: job.translator } });
}

function item({ source, target, forbidden, origin, translator, time }) {
  const node = fromTemplate("#term");
  const [form, input] = [$("form", node), $("input", node)];
  const day = time && new Date(time * 1000).toLocaleDateString();
  node.classList.toggle("forbidden", forbidden);
  say($(".term-source", node), source || "Any source");
  say($(".origin", node), [forbidden ? "Forbidden" : ORIGINS[origin], translator, day].filter(Boolean).join(" · "));
  Object.assign(input, { value: target, readOnly: forbidden, ariaLabel: `Translation of ${source}` });
  input.oninput = () => ($(".keep", node).hidden = input.value === target);
  form.onsubmit = action(async (event) => {
    event.preventDefault();
    if (input.value !== target) await add(source, input.value.trim(), false);
  });
  Object.assign($(".forbid", node), { hidden: forbidden, onclick: action(() => add(source, target, true)) });
  $(".remove", node).onclick = action(() => remove(source, target));
  return node;
}

$("#new-term").onsubmit = action(async (event) => {
  event.preventDefault();
  const { source, target } = $("#new-term").elements;
  $("#term-search").value = "";
  await add(source.value.trim(), target.value.trim(), event.submitter.value === "forbid");
  $("#new-term").reset();
  source.focus();
});
$("#term-search").oninput = action(() => list());
$("#more-terms").onclick = action(() => list(nextPage));
$("#close-terms").onclick = () => $("#terms").close();
connection.addEventListener("change", () => say($("#terms .connection"), connection.problem));
