// Shows a job's segments a page at a time. With thousands of boxes, a browser lags behind the keys.

import { $, element, number } from "./dom.js";
import { Row } from "./row.js";

const PAGE_SEGMENTS = 100;

export class Pages {
  #job;
  #onTurn;
  #rows = new Map(); // Those of the page, by their segments' indexes.

  /** `onTurn` gets the segments of each page that is shown, to draw them. */
  constructor(job, onTurn) {
    this.#job = job;
    this.#onTurn = onTurn;
    const { length } = job.segments;
    const options = [];
    for (let start = 0; start < length; start += PAGE_SEGMENTS) {
      options.push(element("option", `${number(start + 1)}–${number(Math.min(start + PAGE_SEGMENTS, length))}`));
    }
    $("#page").replaceChildren(...options);
    $("#page").hidden = options.length < 2;
    $("#page").onchange = () => this.#turnByHand($("#page").selectedIndex);
    $("#next-page").onclick = () => this.#turnByHand($("#page").selectedIndex + 1);
  }

  /** The row of the segment with that index, if it is on the page. */
  row(index) {
    return this.#rows.get(index);
  }

  focus({ index }) {
    if (!this.row(index)) this.#turn(Math.floor(index / PAGE_SEGMENTS));
    this.row(index).box.focus();
  }

  #turnByHand(page) {
    this.#turn(page);
    scrollTo(0, 0);
  }

  #turn(page) {
    const segments = this.#job.segments.slice(page * PAGE_SEGMENTS, (page + 1) * PAGE_SEGMENTS);
    this.#rows = new Map(segments.map((each) => [each.index, new Row(each, this.#job.summary.languages)]));
    $("#segments").replaceChildren(...Array.from(this.#rows.values(), (row) => row.element));
    $("#page").selectedIndex = page;
    $("#next-page").hidden = page === $("#page").length - 1;
    this.#onTurn(segments);
  }
}
