// One segment: its translations, who taught what its suggestion used, and what its post-edit taught.

import { element } from "./dom.js";
import { checkName, fixed, signed, signClass } from "./format.js";

const PAIRS = 5;

export function segment(each) {
  const place = [each.number ? `Segment ${fixed(each.number)}` : "Edited again"];
  if (each.document) place.push(each.document);
  if (each.match) place.push(`${each.match}% match`);
  const scores = `BLEUMIX ${each.bleumix.map((score) => fixed(score)).join(" → ")} `;
  const gain = element("b", signClass(each.difference), signed(each.difference));
  const clean = each.altered ? [" clean ", element("b", signClass(each.clean_difference), signed(each.clean_difference))] : [];
  const header = element(
    "header", "",
    element("span", "muted", place.join(" · ")),
    element("span", "scores", element("span", "muted", scores), gain, ...clean),
  );
  const [before, after] = each.failed_checks.map(failures);
  const isWithdrawn = !each.suggestion.length && !each.is_baseline;
  const lines = [
    ["Source", [each.source]],
    ["Baseline", [...wordDiff(each.baseline, "del"), ...before]],
    ["Suggestion", [...(isWithdrawn ? [element("span", "muted", "Erased")] : wordDiff(each.suggestion, "del")), ...after]],
    ["Post-edit", [...wordDiff(each.post_edit, "ins"), ...(each.altered ? [element("span", "failure", "altered")] : [])]],
  ];
  if (each.origins.length) lines.push(["Taught by", [origins(each.origins)]]);
  else if (!each.is_baseline && !isWithdrawn) lines.push(["Taught by", [element("span", "muted", "No single post-edit is known to be behind it.")]]);
  if (each.learned.length) lines.push(["Learned", [pairs(each.learned, each.phrases_added)]]);
  if (each.reweighted.length) lines.push(["Reweighted", [pairs(each.reweighted)]]);
  const terms = lines.flatMap(([term, nodes]) => [element("dt", "", term), element("dd", "", ...nodes)]);
  return element("article", "segment", header, element("dl", "", ...terms));
}

const failures = (checks) => (checks ?? []).map((check) => element("span", "failure", `fails ${checkName(check)}`));
const pair = (source, target) => [element("bdi", "", source), " → ", element("bdi", "", target)];
const wordDiff = (pieces, tag) => pieces.map(([text, changed]) => (changed ? element(tag, "", text) : text));

function pairs(list, total = 0) {
  const items = list.slice(0, PAIRS).map(([source, target, change]) => {
    const item = element("li", "", ...pair(source, target));
    if (change) item.append(" ", element("b", signClass(change), signed(change, Math.abs(change) < 0.01 ? 4 : 2)));
    return item;
  });
  if (total > items.length) items.push(element("li", "muted", `${fixed(total - items.length)} more`));
  return element("ul", "pairs", ...items);
}

/** By the segment in which they were taught. A button opens that segment, if the monitor has it. */
function origins(list) {
  const lessons = Map.groupBy(list, ({ translator, number }) => `${number} ${translator}`);
  const items = [...lessons.values()].map((taught) => {
    const { translator, number } = taught[0];
    const teacher = element(number ? "button" : "span", "teacher", element("bdi", "", translator || "an import"));
    if (number) teacher.append(`, segment ${fixed(number)}`);
    if (number) Object.assign(teacher.dataset, { translator, segment: number });
    return element("li", "", element("ul", "pairs", ...taught.map(origin)), teacher);
  });
  return element("ul", "origins", ...items);
}

function origin({ kind, source, target }) {
  if (kind === "match") return element("li", "", "memory match");
  return element("li", "", kind === "term" ? "term " : "", ...(source ? pair(source, target) : [element("bdi", "", target)]));
}
