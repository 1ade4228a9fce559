// Sentences and words.

const MAX_COMPARED_WORDS = 600;

function pieces(text, language, granularity) {
  const segmenter = new Intl.Segmenter(language.split(/[-_]/)[0], { granularity });
  return Array.from(segmenter.segment(text), (piece) => piece.segment);
}

// A title or an initial, after which the browser would end the sentence.
const ABBREVIATION = /(^|\s)(\p{Lu}|Mrs?|Ms|Dr|Prof|St|Sra?|Mme|Art|Fig)\. $/u;

/** Each sentence with the white space after it, so that a translation keeps the paragraphs. */
export function sentences(text, language) {
  const whole = [];
  for (const piece of pieces(text.trim(), language, "sentence")) {
    if (!piece.trim() || ABBREVIATION.test(whole.at(-1) ?? "")) whole[whole.length - 1] += piece;
    else whole.push(piece);
  }
  return whole.map((piece) => ({ source: piece.trim(), after: piece.slice(piece.trimEnd().length) }));
}

/** What turns one text into the other, as [tag, text] runs: "del", "ins", or "span" for neither. */
export function difference(before, after, language) {
  const [a, b] = [before, after].map((text) => pieces(text, language, "word"));
  if (a.length + b.length > MAX_COMPARED_WORDS) return [["ins", after]];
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
