// The dialog in which a profile's terms are searched, added, changed, forbidden and removed.

import { call, connection, Refusal, unlessUnavailable } from "./api.js";
import { $, element, fill, fromTemplate, say } from "./dom.js";
import { reporting } from "./reporting.js";
import { pairQuery, profilePath, setLanguage } from "./settings.js";

const ORIGINS = { glossary: "Glossary", user: "Added", correction: "Corrected" };

const action = (handler) => reporting($("#terms-problem"), handler);

/** A change is kept with the job until the server has answered it, as a post-edit is. */
export class Terms {
  #job;
  #onChange;
  #sending; // The promise of the calls that are running.
  #nextPage = null;
  #searches = 0;
  #isStopped = false;

  constructor(job, onChange) {
    this.#job = job;
    this.#onChange = onChange;
    const { source, target } = $("#new-term").elements;
    [source, target].forEach((input, side) => setLanguage(input, job.summary.languages[side]));
    $("#new-term").onsubmit = action(async (event) => {
      event.preventDefault();
      const term = [source.value.trim(), target.value.trim(), event.submitter.value === "forbid"];
      $("#term-search").value = "";
      $("#new-term").reset();
      source.focus();
      await this.#add(...term);
      if (!$("#terms-problem").hidden && !source.value && !target.value) [source.value, target.value] = term;
    });
    $("#term-search").oninput = action(() => this.#list());
    $("#more-terms").onclick = action(() => this.#list(this.#nextPage));
  }

  show(search) {
    say($("#terms h2"), `Terms of the profile ${this.#job.summary.profile}`);
    $("#term-search").value = search;
    $("#term-list").replaceChildren();
    $("#terms").showModal();
    this.#drawUnsent();
    action(() => this.#list())();
  }

  /** Sends the changes that wait, oldest first. It resolves early if the server is away. */
  send() {
    return (this.#sending ??= this.#sendAll().catch(unlessUnavailable).finally(() => (this.#sending = undefined)));
  }

  stop() {
    this.#isStopped = true;
  }

  async #sendAll() {
    const waiting = this.#job.unsentTerms;
    while (waiting.length && !this.#isStopped) {
      await this.#call(waiting[0]).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        const isGone = error.status === 404; // Someone else removed it, or a call whose answer was lost.
        if (!isGone) say($($("#terms").open ? "#terms-problem" : "#save-problem"), `${describe(waiting[0])}: ${error.message}`);
      });
      if (this.#isStopped) return;
      waiting.shift();
      this.#job.changed([]);
      this.#drawUnsent();
      this.#onChange();
      if ($("#terms").open && !waiting.length) await this.#list();
    }
  }

  async #change(request) {
    this.#job.unsentTerms.push(request);
    this.#job.changed([]);
    await this.send();
    this.#drawUnsent();
  }

  #add(source, target, forbidden) {
    return this.#change({ body: { source, target, forbidden, translator: this.#job.summary.translator } });
  }

  #remove(source, target) {
    return this.#change({ method: "DELETE", query: { source, target, translator: this.#job.summary.translator } });
  }

  #call({ query, ...options }) {
    const { profile, languages } = this.#job.summary;
    return call(`${profilePath(profile)}/terms`, { ...options, query: { ...query, ...pairQuery(languages) } });
  }

  #drawUnsent() {
    fill($("#unsent-terms"), this.#job.unsentTerms.map((each) => element("li", `Waiting for the server: ${describe(each)}`)));
  }

  async #list(start = 0) {
    const [asked, search] = [++this.#searches, $("#term-search").value.trim()];
    const page = await this.#call({ query: { search, start } }).catch((error) => {
      if (error.status === 404) return { terms: [], next: null }; // The profile has learned nothing yet.
      throw error;
    });
    if (asked !== this.#searches) return;
    if (!start) $("#term-list").replaceChildren();
    $("#term-list").append(...page.terms.map((term) => this.#item(term)));
    this.#nextPage = page.next;
    $("#more-terms").hidden = page.next === null;
    const none = search ? "No term has those letters." : "There are no terms yet.";
    say($("#no-terms"), start || page.terms.length ? "" : none);
  }

  #item({ source, target, forbidden, origin, translator, time }) {
    const node = fromTemplate("#term");
    const [form, input] = [$("form", node), $("input", node)];
    const day = time && new Date(time * 1000).toLocaleDateString();
    node.classList.toggle("forbidden", forbidden);
    [$(".term-source", node), input].forEach((part, side) => setLanguage(part, this.#job.summary.languages[side]));
    say($(".term-source", node), source || "Any source");
    say($(".origin", node), [forbidden ? "Forbidden" : ORIGINS[origin], translator, day].filter(Boolean).join(" · "));
    Object.assign(input, { value: target, readOnly: forbidden, ariaLabel: `Translation of ${source}` });
    input.oninput = () => ($(".keep", node).hidden = input.value === target);
    form.onsubmit = action(async (event) => {
      event.preventDefault();
      if (input.value !== target) await this.#add(source, input.value.trim(), false);
    });
    Object.assign($(".forbid", node), { hidden: forbidden, onclick: action(() => this.#add(source, target, true)) });
    $(".remove", node).onclick = action(() => this.#remove(source, target));
    return node;
  }
}

function describe({ body, query }) {
  const { source, target, forbidden } = body ?? query;
  return `${query ? "Remove" : forbidden ? "Forbid" : "Add"} “${[source, target].filter(Boolean).join(" → ")}”`;
}

$("#close-terms").onclick = () => $("#terms").close();
connection.addEventListener("change", () => say($("#terms .connection"), connection.problem));
