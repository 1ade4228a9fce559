// The page of an open job: what the translator's keys and clicks do.

import { connection } from "./api.js";
import { $, say } from "./dom.js";
import { saveFile } from "./files.js";
import { isUnsaved, progress } from "./job.js";
import { Pages } from "./pages.js";
import { reporting } from "./reporting.js";
import { Sync } from "./sync.js";
import { Terms } from "./terms.js";
import { Why } from "./why.js";

const READING_MS = 400; // Nobody reads a suggestion faster, and a double press is quicker.
const CHECK_AFTER_MS = 500; // A pause in typing.
const LONGEST_PAUSE_MS = 120_000; // The rest of a longer one is a break, and not work.

export class Work {
  #pages;
  #listeners = new AbortController();
  #readingSince = -Infinity; // When the page last put a text before the translator.
  #checkTimer;
  #actedAt = performance.now();

  constructor(job) {
    this.job = job;
    this.sync = new Sync(job, (segment) => this.#pages.row(segment.index)?.hasSelection);
    this.terms = new Terms(job, () => this.sync.refreshEverywhere());
    this.why = new Why(job, (entry) => this.#unlearn(entry));
    this.#pages = new Pages(job, (segments) => this.#draw(segments));
    const { title, translator, profile } = job.summary;
    say($("#title"), title);
    say($("#whose"), `${translator}, in the profile ${profile}`);
    this.#listen();
    job.changed([]);
    this.#pages.focus(job.segments.find((each) => each.isPending) ?? job.segments[0]);
    this.resume();
  }

  /** Makes the calls that are due, and tells whether there were any. */
  resume() {
    const hasWork = this.sync.hasWork || this.job.unsentTerms.length > 0;
    this.terms.send();
    this.sync.run();
    return hasWork;
  }

  /** What the translator should know before leaving, if anything. */
  get unfinished() {
    if (isUnsaved(this.job.summary)) return "This translation has changes that are not saved to a file.";
    if (this.job.unsentTerms.length) return "The profile has not yet got all your changes of terms.";
    return this.job.unsent.length ? "The profile has not yet learned all that you confirmed." : "";
  }

  close() {
    this.sync.stop();
    this.terms.stop();
    this.#listeners.abort();
    $("#segments").replaceChildren();
    say($("#saved"));
    say($("#save-problem"));
  }

  #listen() {
    const on = (target, type, handler) => target.addEventListener(type, handler, { signal: this.#listeners.signal });
    const onRow = (type, selector, handler) =>
      on($("#segments"), type, (event) => {
        if (!event.target.matches(selector)) return;
        this.#countTime();
        handler(this.#pages.row(Number(event.target.closest("[data-index]").dataset.index)), event);
      });

    onRow("focusin", "textarea", (row) => this.#enter(row));
    onRow("input", "textarea", (row) => this.#type(row));
    onRow("keydown", "textarea", (row, event) => this.#press(row, event));
    onRow("click", ".confirm", (row) => this.#confirm(row));
    onRow("click", ".use-suggestion", (row) => row.insert((row.segment.shown = row.segment.suggestion)));
    onRow("click", ".use-memory", (row) => row.insert(row.segment.memory.target));
    onRow("click", ".why", (row) => this.why.show(row.segment));
    onRow("click", ".join", (row) => this.#reenter(this.job.join(row.segment)));
    onRow("click", ".split", (row) => this.#reenter(this.job.split(row.segment)));
    onRow("click", ".term", (_, event) => this.terms.show(event.target.value));
    on($("#show-terms"), "click", () => this.terms.show(""));
    on($("#save"), "click", reporting($("#save-problem"), () => this.#save()));
    on(document, "keydown", (event) => {
      if (event.key?.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
      event.preventDefault();
      if (!event.repeat) $("#save").click();
    });
    on(this.job, "change", (event) => this.#draw(event.detail));
    on(connection, "change", () => this.#draw([this.sync.current, ...this.job.unsent]));
  }

  /** The time since the translator's last key or click was spent on the segment that they are in. */
  #countTime() {
    const pause = Math.min(performance.now() - this.#actedAt, LONGEST_PAUSE_MS);
    this.#actedAt = performance.now();
    if (this.sync.current) this.sync.current.seconds += pause / 1000;
  }

  #draw(segments) {
    for (const segment of segments) {
      const row = this.#pages.row(segment?.index);
      if (!row) continue;
      if (row.box === document.activeElement && row.box.value !== segment.text) this.#readingSince = performance.now();
      row.draw({ joined: this.job.joinedTo(segment).length, isTranslating: this.sync.isTranslating(segment) });
    }
    say($("#progress"), progress(this.job.summary));
  }

  #enter({ segment }) {
    const left = this.sync.current;
    this.sync.enter(segment);
    this.#draw([left, segment]);
  }

  #reenter(segment) {
    this.sync.refresh();
    this.#pages.focus(segment);
  }

  #type({ segment, box }) {
    segment.type(box.value);
    this.#readingSince = -Infinity;
    this.#edited(segment);
    clearTimeout(this.#checkTimer);
    this.#checkTimer = setTimeout(() => this.sync.refresh(segment), CHECK_AFTER_MS);
  }

  #press(row, event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) this.#confirm(row);
  }

  /** The focus moves now and never on an answer, so that what is typed next lands where it is meant. */
  #confirm({ segment }) {
    const isUnread = performance.now() - this.#readingSince < READING_MS || this.sync.isTranslating(segment);
    this.#readingSince = performance.now();
    if (isUnread || segment.isBlank || segment.isLocked || segment.lengthProblem) return;
    if (!segment.isLearned) {
      segment.confirm();
      this.#edited(segment);
      this.sync.refresh();
    }
    const next = this.job.nextPending(segment);
    if (next) this.#pages.focus(next);
  }

  #edited(segment) {
    say($("#saved"));
    this.job.changed([segment], { isEdit: true });
  }

  /** The undone entry may be one of this job's own segments, which Enter can then teach again. */
  #unlearn({ source, target, translator }) {
    const isOwn = (each) => translator === this.job.summary.translator && each.source === source && each.learned === target;
    this.job.changed(this.job.segments.filter(isOwn).map((each) => Object.assign(each, { learned: undefined })));
    this.sync.refreshEverywhere();
  }

  /** A term may have changed since an untouched suggestion was made, here or in a teammate's editor. */
  async #save() {
    say($("#saved"), "Saving…");
    try {
      await this.terms.send();
      await this.sync.refreshEverywhere();
      say($("#saved"), await saveFile(this.job));
    } catch (error) {
      say($("#saved"));
      throw error;
    }
  }
}
