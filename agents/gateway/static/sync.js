// Keeps a job and its profile in step: teaches what is confirmed, and fetches suggestions and warnings.
//
// One call runs at a time, and post-edits go first. So answers never cross, and each suggestion
// reflects all that was confirmed before it. What finds no server is sent again by the next `run`.

import { call, connection, Refusal, unlessUnavailable } from "./api.js";
import { cannotHold, formatProblem } from "./files.js";
import { pairQuery } from "./settings.js";

const AHEAD = 5; // Segments that are kept fresh after the current one.

export class Sync {
  #job;
  #hasSelection;
  #previous; // The segment that the translator has just left.
  #asking; // The segment whose call is running.
  #fresh = new Set(); // Those whose suggestion or warnings need not be asked for again.
  #stale = new Set(); // Those further away whose suggestion must be asked for again all the same.
  #running; // The promise of the latest `run`.
  #isStopped = false;
  current;

  /** `hasSelection` tells whether words are selected in a segment's box, to be typed over. */
  constructor(job, hasSelection) {
    this.#job = job;
    this.#hasSelection = hasSelection;
  }

  /** A teammate may have taught the profile since the segment was last asked for. */
  enter(segment) {
    if (segment !== this.current) [this.#previous, this.current] = [this.current, segment];
    this.refresh(segment);
  }

  /** Asks again for that segment, or for all. */
  refresh(segment) {
    if (segment) this.#fresh.delete(segment);
    else this.#fresh.clear();
    this.run();
  }

  /** Replaces every untouched suggestion, however far away. It resolves early if the server is away. */
  refreshEverywhere() {
    this.#stale = new Set(this.#job.segments.filter((each) => each.isEditable && !each.isTouched && !each.isBlank));
    this.refresh();
    return this.#running;
  }

  /** Whether the current segment's box is about to get a suggestion. */
  isTranslating(segment) {
    const isDue = this.#asking === segment || (!this.#fresh.has(segment) && !segment.lengthProblem);
    return segment === this.current && !segment.isTouched && isDue && !connection.problem;
  }

  get hasWork() {
    return Boolean(this.#next());
  }

  run() {
    if (!this.#asking) this.#running = this.#updateAll();
    return this.#running;
  }

  stop() {
    this.#isStopped = true;
  }

  async #updateAll() {
    try {
      while ((this.#asking = this.#next())) await this.#update(this.#asking);
    } catch (error) {
      unlessUnavailable(error);
    } finally {
      this.#asking = undefined;
    }
  }

  #next() {
    if (this.#isStopped) return undefined;
    const ahead = this.current ? this.#job.pendingAfter(this.current).slice(0, AHEAD) : [];
    const near = [this.current, this.#previous, ...ahead, ...this.#stale].filter((each) => each?.isEditable);
    return this.#job.unsent[0] ?? near.find((each) => !this.#fresh.has(each) && !each.lengthProblem);
  }

  async #update(segment) {
    // The server scores a post-edit against its latest suggestion, so one that is being edited stays.
    const needsSuggestion = !segment.isTouched || (segment.isPending && segment.suggestion === undefined);
    const isPostEdit = Boolean(segment.unsentSince);
    this.#fresh.add(segment);
    try {
      if (isPostEdit) await this.#teach(segment);
      else if (needsSuggestion) await this.#translate(segment);
      else if (!segment.isBlank) await this.#check(segment);
    } catch (error) {
      if (!(error instanceof Refusal)) {
        this.#fresh.delete(segment);
        throw error;
      }
      segment.refusal = error.message;
      if (isPostEdit) Object.assign(segment, { confirmed: undefined, unsentSince: undefined });
    }
    if (this.#fresh.has(segment)) this.#stale.delete(segment);
    this.#asking = undefined;
    if (!this.#isStopped) this.#job.changed([segment]);
  }

  async #teach(segment) {
    const [request, post_edit] = [this.#identify(segment), segment.confirmed];
    const problem = await formatProblem(this.#job, segment, post_edit);
    if (segment.confirmed !== post_edit) return;
    if (problem) throw new Refusal(cannotHold(problem));
    const outcome = await this.#call("post-edit", { ...request, post_edit, seconds: segment.seconds });
    if (segment.confirmed === post_edit) segment.acknowledge(outcome);
    this.#fresh.clear();
  }

  async #translate(segment) {
    const request = this.#identify(segment);
    const answer = await this.#call("translate", request);
    if (segment.source !== request.source || segment.isJoined) return;
    segment.refusal = "";
    if (this.#hasSelection(segment) && answer.suggestion !== segment.text) segment.isTouched = true;
    segment.suggest(answer);
    if (segment.isTouched) this.#fresh.delete(segment); // Its own text has yet to be checked.
  }

  async #check(segment) {
    const { source, context, text: target } = segment;
    const control = segment.isFromSuggestion && segment.confirmed === undefined; // Afterwards, terms give nothing away.
    const { warnings } = await this.#call("check", { source, context, target, control, profile: this.#job.summary.profile });
    if (segment.source === source && segment.text === target) segment.warnings = warnings;
  }

  #identify({ index, source, context, isFromSuggestion }) {
    const { id, translator, profile } = this.#job.summary;
    return { translator, profile, id: `${id}/${index}`, source, context, control: isFromSuggestion };
  }

  #call(route, body) {
    return call(`v1/${route}`, { body, query: pairQuery(this.#job.summary.languages) });
  }
}
