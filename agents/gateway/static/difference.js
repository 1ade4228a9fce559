// Compares two texts, word by word.

import { element } from "./dom.js";

const MAX_COMPARED_WORDS = 400;
const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

/** Each with the space before it, since spaces that match would only break up the runs. */
function words(text) {
  const found = [];
  for (const { segment } of WORDS.segment(text)) found.push(found.at(-1) === " " ? found.pop() + segment : segment);
  return found;
}

/** What turns one text into the other, as [tag, text] runs: "del", "ins", or "span" for neither. */
export function difference(before, after) {
  const [a, b] = [before, after].map(words);
  if (a.length + b.length > MAX_COMPARED_WORDS) return [["del", before], ["ins", after]];
  // common[i][j] is the length of the longest subsequence that a[i..] and b[j..] share.
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const shared = a[i] === b[j] ? common[i + 1][j + 1] + 1 : 0;
      common[i][j] = Math.max(shared, common[i + 1][j], common[i][j + 1]);
    }
  }
  const runs = [];
  const add = (tag, word) => (runs.at(-1)?.[0] === tag ? (runs.at(-1)[1] += word) : runs.push([tag, word]));
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) add("span", a[i++]), j++;
    else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) add("del", a[i++]);
    else add("ins", b[j++]);
  }
  return runs;
}

/** The nodes that show the difference. */
export function marked(before, after) {
  return difference(before, after).flatMap(([tag, text]) => [/^ */.exec(text)[0], element(tag, text.replace(/^ +/, ""))]);
}

/** The place in `after` that has the same words around it as `place` has in `before`. */
export function samePlace(before, after, place) {
  if (place === before.length) return after.length;
  let [read, written] = [0, 0];
  for (const [tag, { length }] of difference(before, after)) {
    if (tag === "span" && place <= read + length) return written + Math.max(0, place - read);
    if (tag !== "ins") read += length;
    if (tag !== "del") written += length;
  }
  return written;
}
