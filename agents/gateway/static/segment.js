// One segment's state. All its fields are stored with the draft.

import { number } from "./dom.js";
import { settings } from "./settings.js";

export class Segment {
  text = ""; // What is in the box.
  isTouched = false; // Whether the text is a person's or the file's, which no suggestion replaces.
  isJoined = false; // Whether it has become part of the segment before it.
  isCovered = false; // Whether a split has left its translation in an earlier segment's box.
  join; // For a split to undo: the two `parts` as they were, and the `text` that they made.

  suggestion; // The latest.
  shown; // The latest that went into the box.
  first; // The first that went into the box.
  seconds = 0; // How long the translator has worked on it.
  match = 0;
  memory; // The best match's source, target and translator.
  warnings = [];
  refusal = ""; // Why the server would not translate, learn or save it.

  confirmed; // The text that the translator or the file has approved.
  unsentSince; // When it was confirmed, for as long as the profile has not acknowledged that.
  learned; // The text that the profile is known to hold.
  terms = []; // What that taught, as pairs of source and target.
  phrases = [];

  /** From a segment as the server reads it in a file. */
  constructor({ source, target, state, context, note, joinable }, index) {
    Object.assign(this, { index, source, context, note, isJoinable: joinable, isLocked: state === "locked" });
    Object.assign(this, { text: target, isTouched: Boolean(target) });
    if (state === "confirmed") this.confirmed = target;
  }

  get isBlank() {
    return !this.text.trim();
  }

  get isConfirmed() {
    return this.confirmed === this.text;
  }

  get isLearned() {
    return this.isConfirmed && this.learned === this.text;
  }

  /** Whether it is one of those that the translator has to confirm. */
  get isEditable() {
    return !this.isLocked && !this.isJoined;
  }

  get isPending() {
    return this.isEditable && !this.isConfirmed;
  }

  /** Whether its text began as a suggestion, or will. Only such a segment belongs in a control. */
  get isFromSuggestion() {
    return !this.isTouched || this.first !== undefined;
  }

  /** Whether a person has changed its text, which is otherwise a suggestion or the file's. */
  get isTyped() {
    return this.isTouched && this.text !== this.shown;
  }

  /** Why it cannot be sent to the server, if it is too long for that. */
  get lengthProblem() {
    const limit = settings.maxSegmentCharacters;
    for (const [side, text] of Object.entries({ source: this.source, translation: this.text })) {
      const length = [...text].length;
      if (length > limit) return `The ${side} has ${number(length)} characters, and the limit is ${number(limit)}.`;
    }
    return "";
  }

  type(text) {
    Object.assign(this, { text, isTouched: true, isCovered: false, refusal: "" });
    if (this.isBlank) this.warnings = [];
  }

  /** A suggestion that cannot go into the box is offered beside it. */
  suggest({ suggestion, match, memory, warnings = [] }) {
    Object.assign(this, { suggestion, match, memory });
    if (this.isTouched) return;
    Object.assign(this, { text: suggestion, shown: suggestion, first: this.first ?? suggestion, warnings });
  }

  /** From now until the answer, the profile may hold this text or the one before. */
  confirm() {
    Object.assign(this, { confirmed: this.text, isTouched: true, refusal: "" });
    Object.assign(this, { unsentSince: Date.now(), learned: undefined });
  }

  acknowledge({ terms, learned }) {
    Object.assign(this, { learned: this.confirmed, unsentSince: undefined, terms, phrases: learned });
  }
}
