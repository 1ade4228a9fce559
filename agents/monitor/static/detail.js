// One translator: their curve, and what each of their latest post-edits taught.

import { Chart, SEGMENTS } from "./chart.js";
import { byId, element, fill } from "./dom.js";
import { checkName, counted, fixed, signed, signClass } from "./format.js";
import { significance } from "./overview.js";

const PAIRS = 5;

const curve = new Chart(byId("own-curve"), SEGMENTS);

export function showDetail(translator) {
  byId("detail").hidden = !translator;
  if (!translator) return;
  const { name, profile, difference, clean_difference: clean } = translator;
  const about = [translator.kind, counted(translator.segments, "segment"), significance(translator)];
  if (profile !== name) about.unshift(`profile ${profile}`);
  if (Math.abs(clean - difference) > 0.05) about.push(`${signed(clean)} against clean references`);
  fill(byId("name"), name);
  fill(byId("about"), about.join(" · "));
  fill(byId("own-difference"), element("span", signClass(difference), signed(difference)));
  const [counts, values] = translator.curve;
  curve.show(counts, new Map([["difference", values]]), { lineColour: difference < 0 ? "--loss" : "--gain" });
  fill(byId("segments"), ...translator.latest.map(segment));
}

function segment(each) {
  const place = [each.number ? `Segment ${fixed(each.number)}` : "Edited again"];
  if (each.document) place.push(each.document);
  if (each.match) place.push(`${each.match}% match`);
  const scores = `BLEUMIX ${each.bleumix.map((score) => fixed(score)).join(" → ")} `;
  const gain = element("b", signClass(each.difference), signed(each.difference));
  const header = element(
    "header", "",
    element("span", "muted", place.join(" · ")),
    element("span", "scores", element("span", "muted", scores), gain),
  );
  const [before, after] = each.failed_checks.map(failures);
  const lines = [
    ["Source", [each.source]],
    ["Baseline", [...wordDiff(each.baseline, "del"), ...before]],
    ["Suggestion", [...wordDiff(each.suggestion, "del"), ...after]],
    ["Post-edit", wordDiff(each.post_edit, "ins")],
  ];
  if (each.learned.length) lines.push(["Learned", [pairs(each.learned, each.phrases_added)]]);
  if (each.reweighted.length) lines.push(["Reweighted", [pairs(each.reweighted)]]);
  const terms = lines.flatMap(([term, nodes]) => [element("dt", "", term), element("dd", "", ...nodes)]);
  return element("article", "segment", header, element("dl", "", ...terms));
}

const failures = (checks) => (checks ?? []).map((check) => element("span", "failure", `fails ${checkName(check)}`));
const wordDiff = (pieces, tag) => pieces.map(([text, changed]) => (changed ? element(tag, "", text) : text));

function pairs(list, total = 0) {
  const items = list.slice(0, PAIRS).map(([source, target, change]) => {
    const item = element("li", "", element("bdi", "", source), " → ", element("bdi", "", target));
    if (change) item.append(" ", element("b", signClass(change), signed(change, Math.abs(change) < 0.01 ? 4 : 2)));
    return item;
  });
  if (total > items.length) items.push(element("li", "muted", `${fixed(total - items.length)} more`));
  return element("ul", "pairs", ...items);
}
