// A file that is being translated, by whom, and its segments.

import { number } from "./dom.js";
import { storeChanges } from "./drafts.js";
import { Segment } from "./segment.js";

/** Fires "change", with the segments that changed as its `detail`. */
export class Job extends EventTarget {
  /**
   * `summary` has the job's id, title, languages, translator and profile.
   * `file` has its name, its data in Base64, and its segments as the server read them.
   */
  constructor({ summary, file, segments = [] }) {
    super();
    Object.assign(this, { summary, file });
    this.segments = file.segments.map((read, index) => new Segment(read, index));
    for (const stored of segments) Object.assign(this.segments[stored.index], stored);
  }

  /** The confirmed segments that the profile has yet to acknowledge, oldest first. */
  get unsent() {
    return this.segments.filter((each) => each.unsentSince).sort((a, b) => a.unsentSince - b.unsentSince);
  }

  /** Stores and announces a change. One that the translator made is an edit. */
  changed(segments, { isEdit = false } = {}) {
    const editable = this.segments.filter((each) => each.isEditable);
    const confirmed = editable.filter((each) => each.isConfirmed).length;
    Object.assign(this.summary, { confirmed, total: editable.length, time: Date.now() });
    if (isEdit) this.summary.edits++;
    storeChanges(this.summary, segments);
    this.dispatchEvent(new CustomEvent("change", { detail: segments }));
  }

  /** The changes of terms that the profile has yet to acknowledge, oldest first. */
  get unsentTerms() {
    return (this.summary.unsentTerms ??= []);
  }

  pendingAfter(segment) {
    return this.segments.slice(segment.index + 1).filter((each) => each.isPending);
  }

  /** The next segment to confirm after `segment`. After the last one, that is the first. */
  nextPending(segment) {
    return this.pendingAfter(segment)[0] ?? this.segments.find((each) => each.isPending);
  }

  /** The segments that have been joined to `head`. */
  joinedTo(head) {
    return this.#after(head, (each) => each.isJoined);
  }

  /** The segments whose translation is in the box of `head`, though they may have been split off. */
  coveredBy(head) {
    return this.#after(head, (each) => each.isJoined || each.isCovered);
  }

  #after({ index }, isTaken) {
    let end = index + 1;
    while (this.segments[end] && isTaken(this.segments[end])) end++;
    return this.segments.slice(index + 1, end);
  }

  /** Makes `segment` part of the one before it, which is returned. What was typed in either is kept. */
  join(segment) {
    const head = this.segments.findLast((each) => each.index < segment.index && !each.isJoined);
    const isTouched = head.isTouched || segment.isTouched;
    const text = isTouched ? `${head.text} ${segment.text}`.trim() : "";
    const join = { parts: [{ ...head }, { ...segment }], text };
    this.#reset(head, { source: `${head.source} ${segment.source}`, text, isTouched, join });
    this.#reset(segment, { isJoined: true });
    this.changed([head, segment], { isEdit: true });
    return head;
  }

  /** Undoes the joins, and returns `head`. */
  split(head) {
    const joined = this.joinedTo(head);
    this.#unjoin(head);
    this.changed([head, ...joined], { isEdit: true });
    return head;
  }

  /** Brings the parts back as they were. A text that was edited since stays whole, in the first. */
  #unjoin(head) {
    const [joined, { join, text, isTouched, isBlank }] = [this.joinedTo(head), head];
    if (!joined.length) return;
    const isEdited = isTouched && !isBlank && text !== join?.text;
    if (join && !isEdited) {
      for (const part of join.parts) this.#reset(this.segments[part.index], part);
      for (const { index } of join.parts) this.#unjoin(this.segments[index]);
    } else {
      this.#reset(head, isEdited ? { text, isTouched } : {});
      for (const segment of joined) this.#reset(segment, { isTouched: isEdited, isCovered: isEdited });
    }
  }

  #reset(segment, fields) {
    Object.assign(segment, new Segment(this.file.segments[segment.index], segment.index), fields);
  }
}

export const isUnsaved = (summary) => summary.edits > summary.savedEdits;
export const progress = ({ confirmed, total }) => `${number(confirmed)} of ${number(total)} segments confirmed`;
