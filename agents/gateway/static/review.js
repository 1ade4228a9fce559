// The reviewer's page: a profile's doubted post-edits and inferred terms, to accept or reject.

import { call, connection, Refusal } from "./api.js";
import { marked } from "./difference.js";
import { $, element, fill, fromTemplate, say, when } from "./dom.js";
import { reporting } from "./reporting.js";
import { loadSettings, pairName, pairQuery, profilePath, setLanguage, settings } from "./settings.js";

const REASONS = {
  mismatch: "It does not seem to translate its source.",
  garbled: "It is far too short or too long, is out of order, or repeats the source.",
  "stray-word": "It has a word for which the source has none.",
  spelling: "It has a word that looks misspelt.",
  checks: "It loses a number, a placeholder or a negation that its suggestion had.",
  author: "Its author's other post-edits were flawed, or colleagues undid them.",
};

const form = $("#choices");
const fields = form.elements;
const action = (handler) => reporting($("#problem"), handler);
const chosenPair = () => settings.pairs[fields.pair.selectedIndex];

/** One of the two lists. A decided case keeps its place, so that a second click cannot hit the next. */
class Queue {
  #section;
  #fetchPage;
  #verdictCall;
  #shown; // The profile and languages of the cases, and where the server's next page starts.

  /** `fetchPage` gives `cases` and `next`. `verdictCall` gives the path and the body for a case. */
  constructor(section, fetchPage, verdictCall) {
    this.#section = section;
    this.#fetchPage = fetchPage;
    this.#verdictCall = verdictCall;
    $(".more", section).onclick = action(() => this.#extend(this.#shown));
  }

  async show(profile, languages) {
    this.#shown = { profile, languages, next: 0 };
    this.#section.hidden = true;
    $("ol", this.#section).replaceChildren();
    if (profile) await this.#extend(this.#shown);
  }

  async #extend(shown) {
    const start = shown.next;
    const { cases, next } = await this.#fetchPage(profilePath(shown.profile), { ...pairQuery(shown.languages), start });
    if (shown !== this.#shown || start !== shown.next) return;
    shown.next = next;
    $("ol", this.#section).append(...cases.map((each) => this.#item(each, shown)));
    $(".empty", this.#section).hidden = Boolean($("li", this.#section));
    $(".more", this.#section).hidden = next === null;
    this.#section.hidden = false;
  }

  #item(found, shown) {
    const [node, { source, target, suggestion, context, translator, time, reason }] = [fromTemplate("#case"), found];
    say(setLanguage($(".source", node), shown.languages[0]), source);
    say(setLanguage($(".translation", node), shown.languages[1]), target);
    say($(".context", node), context);
    say($(".teacher", node), [translator, when(time)].filter(Boolean).join(" · "));
    say($(".reason", node), REASONS[reason] ?? reason);
    fill(setLanguage($(".edits", node), shown.languages[1]), suggestion ? marked(suggestion, target) : []);
    $("details", node).hidden = !suggestion || suggestion === target;
    $(".actions", node).onclick = reporting($(".failed", node), ({ target: button }) => {
      if (button.value && form.reportValidity()) return this.#decide(found, shown, node, button.value === "accept");
    });
    return node;
  }

  async #decide(found, shown, node, accepted) {
    const [path, named] = this.#verdictCall(found);
    const body = { ...named, accepted, translator: fields.reviewer.value.trim() };
    $(".actions", node).inert = true;
    try {
      await call(`${profilePath(shown.profile)}/${path}`, { body, query: pairQuery(shown.languages) });
    } catch (error) {
      throw new Refusal(error.message); // Nothing is sent again by itself, so the case must say so.
    } finally {
      $(".actions", node).inert = false;
    }
    if (shown.next) shown.next--; // The server's list is now shorter.
    node.classList.add("decided");
    const verdict = Object.assign($(".verdict", node), { tabIndex: -1 });
    say(verdict, accepted ? "✓ Accepted" : "✗ Rejected");
    verdict.focus();
  }
}

const queues = [
  new Queue(
    $("#doubts"),
    (path, query) => call(`${path}/doubts`, { query }).then(({ entries, next }) => ({ cases: entries, next })),
    ({ id }) => [`entries/${id}/review`, {}],
  ),
  new Queue(
    $("#inferred"),
    (path, query) => call(`${path}/terms`, { query: { ...query, origin: "correction" } }).then(({ terms, next }) => ({ cases: terms, next })),
    ({ source, target }) => ["terms/review", { source, target }],
  ),
];

/** The address names the profile, so that a reload or a bookmark comes back to it. */
async function showQueues() {
  const [profile, pair] = [fields.profile.value, chosenPair()];
  history.replaceState(null, "", `#${new URLSearchParams({ profile, pair })}`);
  await Promise.all(queues.map((queue) => queue.show(profile, pair)));
  if (!profile) throw new Refusal("There is no profile to review yet.");
}

async function listProfiles(wanted) {
  const { profiles } = await call("v1/profiles", { query: pairQuery(chosenPair()) });
  fields.profile.replaceChildren(...profiles.map((name) => element("option", name, { value: name, selected: name === wanted })));
  await showQueues();
}

async function start() {
  await loadSettings();
  const [{ name, role }, asked] = [settings.caller, new URLSearchParams(location.hash.slice(1))];
  if (role === "translator") throw new Refusal("Only a reviewer may review, and this token is a translator's.");
  fields.pair.replaceChildren(...settings.pairs.map((pair) => element("option", pairName(pair), { selected: `${pair}` === asked.get("pair") })));
  fields.pair.closest("label").hidden = settings.pairs.length < 2;
  if (name) Object.assign(fields.reviewer, { value: name, readOnly: true });
  form.hidden = false;
  await listProfiles(asked.get("profile"));
}

form.onsubmit = (event) => event.preventDefault();
fields.pair.onchange = action(() => listProfiles(fields.profile.value));
fields.profile.onchange = action(showQueues);
connection.addEventListener("change", () => say($("#connection"), connection.problem));
connection.addEventListener("retry", action(() => ($("#doubts").hidden || $("#inferred").hidden ? start() : call("v1/languages"))));
action(start)();
