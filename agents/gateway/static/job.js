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

  pendingAfter(segment) {
    return this.segments.slice(segment.index + 1).filter((each) => each.isPending);
  }

  /** The segments that have been joined to `head`. */
  joinedTo(head) {
    let end = head.index + 1;
    while (this.segments[end]?.isJoined) end++;
    return this.segments.slice(head.index + 1, end);
  }

  /** Makes `segment` part of the one before it, which is returned. What was typed in either is kept. */
  join(segment) {
    const head = this.segments.findLast((each) => each.index < segment.index && !each.isJoined);
    const isTouched = head.isTouched || segment.isTouched;
    const text = isTouched ? `${head.text} ${segment.text}`.trim() : "";
    this.#reset(head, { source: `${head.source} ${segment.source}`, text, isTouched });
    this.#reset(segment, { isJoined: true });
    this.changed([head, segment], { isEdit: true });
    return head;
  }

  /** Undoes the joins, and returns `head`. What was typed stays in the first segment. */
  split(head) {
    const joined = this.joinedTo(head);
    this.#reset(head, head.isTouched ? { text: head.text, isTouched: true } : {});
    for (const segment of joined) this.#reset(segment);
    this.changed([head, ...joined], { isEdit: true });
    return head;
  }

  #reset(segment, fields) {
    Object.assign(segment, new Segment(this.file.segments[segment.index], segment.index), fields);
  }
}

export const isUnsaved = (summary) => summary.edits > summary.savedEdits;
export const progress = ({ confirmed, total }) => `${number(confirmed)} of ${number(total)} segments confirmed`;
