// The dialog that says why a suggestion differs from the baseline, and undoes what taught that.

import { call, connection } from "./api.js";
import { $, count, element, fill, fromTemplate, say, when } from "./dom.js";
import { reporting } from "./reporting.js";
import { pairQuery, profilePath, setLanguage, settings } from "./settings.js";

const ENTRIES = { "post-edit": "post-edit", review: "reviewed post-edit", pair: "imported pair", term: "entry" };
const NO_CAUSE = "No single entry has this wording. It comes from what many of them taught together.";

const action = (handler) => reporting($("#why-problem"), handler);

export class Why {
  #job;
  #onUndo;
  #segment;

  /** `onUndo` gets each entry of the history that has been undone. */
  constructor(job, onUndo) {
    this.#job = job;
    this.#onUndo = onUndo;
  }

  show(segment) {
    this.#segment = segment;
    $("#explanation").hidden = true;
    say($("#undone"));
    $("#why").showModal();
    action(() => this.#explain(segment.suggestion))();
  }

  /** Without a `suggestion`, the server makes a new one. */
  async #explain(suggestion) {
    const [segment, { translator, profile, languages }] = [this.#segment, this.#job.summary];
    const { source, context } = segment;
    const body = { source, context, suggestion, translator, profile };
    const answer = await call("v1/why", { body, query: pairQuery(languages) });
    if (segment !== this.#segment) return;
    say(setLanguage($("#why-source"), languages[0]), source);
    say(setLanguage($("#why-baseline"), languages[1]), answer.baseline);
    fill(setLanguage($("#why-suggestion"), languages[1]), withChangesMarked(answer));
    // An exact match is behind all the changes, and is shown once.
    const groups = Map.groupBy(answer.changes, ({ causes }) => causes.map(({ entry }) => entry.id).join());
    const traced = [...groups.values()].sort((a, b) => !a[0].causes.length - !b[0].causes.length);
    fill($("#changes"), traced.map((changes) => this.#changesItem(changes)));
    $("#no-changes").hidden = groups.size > 0;
    $("#explanation").hidden = false;
  }

  #changesItem(changes) {
    const [node, [{ causes, others }]] = [fromTemplate("#changes-item"), changes];
    fill($(".wordings", node), changes.map((change) => this.#wording(change)));
    fill($(".causes", node), causes.map((cause) => this.#causeItem(cause)));
    const rest = others && `It is also in at least ${count(others, "other segment")}, so it may stay after an undo.`;
    say($(".caveat", node), causes.length ? rest || "" : NO_CAUSE);
    return node;
  }

  #wording({ before, after }) {
    const item = setLanguage(element("li", ""), this.#job.summary.languages[1]);
    item.append(before && element("del", before), " ", after && element("ins", after));
    return item;
  }

  #causeItem({ kind, wording, term, entry }) {
    const [node, { languages }] = [fromTemplate("#cause"), this.#job.summary];
    const { name, role } = settings.caller;
    const how = { term: `The term “${term || wording}”, from the`, match: "A match with the", pair: `“${wording}” is in the` };
    say($(".how", node), `${how[kind]} ${ENTRIES[entry.kind]} of ${entry.translator || "an import"}`);
    say($("time", node), when(entry.time));
    say(setLanguage($(".cause-source", node), languages[0]), entry.source);
    say(setLanguage($(".cause-target", node), languages[1]), entry.target);
    const mayUndo = role !== "translator" || name === entry.translator;
    Object.assign($(".undo", node), { hidden: !mayUndo, onclick: action(() => this.#undo(entry)) });
    $(".ask-reviewer", node).hidden = mayUndo;
    return node;
  }

  async #undo(entry) {
    const { profile, languages } = this.#job.summary;
    if (!confirm(`The profile ${profile} will forget “${entry.target}” for everyone, with all that it taught.`)) return;
    await call(`${profilePath(profile)}/entries/${entry.id}`, { method: "DELETE", query: pairQuery(languages) });
    this.#onUndo(entry);
    await this.#explain();
    say($("#undone"), "Undone. This is the suggestion now.");
    $("#close-why").focus();
  }
}

function withChangesMarked({ suggestion, changes }) {
  const [characters, pieces] = [[...suggestion], []];
  let done = 0;
  for (const { after, start } of changes.filter((each) => each.after)) {
    pieces.push(characters.slice(done, start).join(""), element("ins", after));
    done = start + [...after].length;
  }
  return [...pieces, characters.slice(done).join("")];
}

$("#close-why").onclick = () => $("#why").close();
connection.addEventListener("change", () => say($("#why .connection"), connection.problem));
