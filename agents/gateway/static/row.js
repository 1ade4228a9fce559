// Draws one segment.

import { connection } from "./api.js";
import { marked, samePlace } from "./difference.js";
import { $, count, element, fill, fromTemplate, say } from "./dom.js";
import { setLanguage } from "./settings.js";

const LOWEST_MATCH = 50; // Below this, a match shares too few words to be of use.

export class Row {
  constructor(segment, [sourceLanguage, targetLanguage]) {
    const { index, context, note, isLocked } = segment;
    this.segment = segment;
    this.element = fromTemplate("#row");
    this.element.dataset.index = index;
    this.box = Object.assign(this.#part("textarea"), { readOnly: isLocked });
    this.box.ariaLabel = `Translation of segment ${index + 1}`;
    this.box.setAttribute("aria-describedby", (this.#part(".warnings").id = `warnings-${index}`));
    for (const part of [".source", ".memory-source"]) setLanguage(this.#part(part), sourceLanguage);
    for (const part of ["textarea", ".change bdi", ".offer bdi", ".memory-target"]) setLanguage(this.#part(part), targetLanguage);
    say(this.#part(".context"), context);
    say(this.#part(".note"), note);
  }

  get hasSelection() {
    return this.box === document.activeElement && this.box.selectionStart < this.box.selectionEnd;
  }

  /** `joined` counts the segments that are part of this one. */
  draw({ joined, isTranslating }) {
    const { index, source, isJoined, isJoinable, isConfirmed, isTouched, isCovered, isLocked } = this.segment;
    this.element.hidden = isJoined;
    this.element.classList.toggle("confirmed", isConfirmed);
    say(this.#part(".place"), `${index + 1}${joined ? `–${index + 1 + joined}` : ""}`);
    say(this.#part(".source"), source);
    this.#part(".join").hidden = !isJoinable;
    this.#part(".split").hidden = !joined;
    this.box.placeholder = isTouched || isLocked || isTranslating ? "" : "Translated when you get near";
    if (isCovered) this.box.placeholder = "Its translation is in the box above";
    this.#drawText();
    this.#drawState(isTranslating);
    this.#drawWarnings();
    this.#drawSuggestion();
    this.#drawMemory();
    this.#drawLesson();
  }

  /** Replaces the text as typing would, so that the browser can undo it. */
  insert(text) {
    this.box.focus();
    this.box.select();
    document.execCommand("insertText", false, text);
  }

  #part(selector) {
    return $(selector, this.element);
  }

  #drawText() {
    const [{ text }, { value, selectionStart }] = [this.segment, this.box];
    this.box.parentElement.dataset.text = text; // The style sheet sizes the box by it.
    if (value === text) return;
    this.box.value = text;
    if (this.box !== document.activeElement) return;
    const caret = samePlace(value, text, selectionStart);
    this.box.setSelectionRange(caret, caret);
  }

  #drawState(isTranslating) {
    const { isLocked, isConfirmed, isLearned, unsentSince, match } = this.segment;
    let [button, status] = ["Confirm", match >= LOWEST_MATCH ? `${match}% match` : ""];
    if (isLocked) [button, status] = ["", "Locked"];
    else if (isTranslating) status = "Translating…";
    else if (isLearned) [button, status] = ["✓ Learned", ""];
    else if (isConfirmed && !unsentSince) [button, status] = ["✓ Confirmed", "in the file"];
    else if (isConfirmed) [button, status] = ["✓ Confirmed", connection.problem ? "Not learned yet" : "Learning…"];
    say(this.#part(".confirm"), button);
    say(this.#part(".status"), status);
  }

  #drawWarnings() {
    const { lengthProblem, refusal, warnings } = this.segment;
    const messages = lengthProblem ? [lengthProblem] : [refusal, ...warnings.map((each) => each.message)];
    const items = messages.filter(Boolean).map((message) => element("li", message));
    fill(this.#part(".warnings"), items);
    this.element.classList.toggle("warned", items.length > 0);
  }

  #drawSuggestion() {
    const { text, suggestion, shown, first, isTouched, isBlank, isPending } = this.segment;
    const hasChanged = !isTouched && first !== shown;
    this.#part(".change").hidden = !hasChanged;
    fill(this.#part(".change bdi"), hasChanged ? marked(first, shown) : []);

    const isOffered = isPending && Boolean(suggestion) && suggestion !== text && (isBlank || suggestion !== shown);
    this.#part(".why").hidden = !isPending || !suggestion;
    this.#part(".offer").hidden = !isOffered;
    say(this.#part(".offer bdi"), isOffered ? suggestion : "");
  }

  #drawMemory() {
    const { source, text, match, memory, isPending } = this.segment;
    const isShown = isPending && match >= LOWEST_MATCH && Boolean(memory);
    this.#part(".memory").hidden = !isShown;
    if (!isShown) return;
    say(this.#part(".author"), memory.translator ? `Memory, from ${memory.translator}` : "Memory");
    fill(this.#part(".memory-source"), memory.source === source ? [] : marked(memory.source, source));
    say(this.#part(".memory-target"), memory.target);
    this.#part(".use-memory").hidden = memory.target === text;
  }

  #drawLesson() {
    const { terms, phrases } = this.segment.isLearned ? this.segment : { terms: [], phrases: [] };
    const termButton = (pair) => element("button", pair.join(" → "), { className: "term", value: pair[0] });
    this.#part(".lesson").hidden = !terms.length && !phrases.length;
    fill(this.#part(".terms"), terms.map(termButton));
    this.#part("details").hidden = !phrases.length;
    say(this.#part("summary"), count(phrases.length, "new phrase"));
    fill(this.#part(".pairs"), phrases.map((pair) => element("li", pair.join(" → "))));
  }
}
