// The top of the page: is the run learning, and does it keep up?

import { Chart, TIME } from "./chart.js";
import { byId, element, fill, swatch } from "./dom.js";
import { showFaults, showMarks } from "./faults.js";
import { checkName, counted, fixed, percent, probability, rounded, signed, signClass } from "./format.js";

const SIGNIFICANT = 0.05;
const MIN_DECIDED = 20; // Wins and losses. With fewer, the p-value's normal limit is too rough.

const curves = new Chart(byId("curves"), TIME, { large: true });
const [throughput, latency, lag] = ["throughput", "latency", "lag"].map(
  (name) => new Chart(byId(`${name}-chart`), TIME, { gaps: name === "latency" }),
);

export function showOverview(run) {
  const axis = { end: run.seconds, marks: run.marks };
  showHeadline(run);
  showCurves(run.curves, axis);
  showFaults(run.faults, run.seconds);
  showMarks(run.marks);
  showLoad(run, axis);
  showTiles(run);
}

const isEarly = ({ results: [wins, , losses] }) => wins + losses < MIN_DECIDED;

export const differsFromClean = (figures) => Math.abs(figures.clean_difference - figures.difference) > 0.05;

export function significance(figures) {
  if (figures.results[1] === figures.segments) return "all tied";
  return isEarly(figures) ? "too few for a p-value" : probability(figures.p_value);
}

function verdict(totals, hasEnded) {
  if (!totals.segments) return hasEnded ? "No segment was scored" : "Waiting for the first post-edit";
  if (totals.results[1] === totals.segments) return "Level with the baseline";
  if (isEarly(totals)) return hasEnded ? "Too few segments to tell" : "Too early to tell";
  if (totals.p_value < SIGNIFICANT && totals.clean_difference <= 0) return "Learning gains only on altered post-edits";
  if (totals.p_value < SIGNIFICANT) return "Learning beats the baseline";
  if (totals.p_value > 1 - SIGNIFICANT) return "Learning is doing harm";
  return "No clear difference from the baseline";
}

function showHeadline({ totals, ended }) {
  const mean = `${signed(totals.mean, 2)} per segment over ${counted(totals.segments, "segment")}`;
  fill(byId("difference"), element("span", signClass(totals.difference), signed(totals.difference)));
  byId("clean-gain").hidden = !differsFromClean(totals);
  const clean = element("b", signClass(totals.clean_difference), signed(totals.clean_difference));
  fill(byId("clean-gain"), "Clean gain ", clean, ", against what faithful translators would have written");
  fill(byId("verdict"), verdict(totals, ended));
  fill(byId("evidence"), totals.segments ? `${mean} · ${significance(totals)}` : "");
}

function showCurves({ time, groups }, axis) {
  const oneMode = groups.length > 1 && groups.every((group) => group.mode === groups[0].mode);
  const name = (group) => (oneMode ? group.kind : `${group.mode} · ${group.kind}`);
  const lines = groups.map((group) => [name(group), group.values]);
  curves.show(time, new Map(lines.length ? lines : [["difference", time.map(() => 0)]]), axis);
  const entries = groups.map((group, index) => {
    const sum = element("b", signClass(group.difference), signed(group.difference, 0));
    const clean = differsFromClean(group) ? `clean ${signed(group.clean_difference, 0)} · ` : "";
    const note = element("span", "muted", clean + significance(group));
    return element("li", "", swatch(index), element("bdi", "", name(group)), " ", sum, " ", note);
  });
  fill(byId("legend"), ...entries);
}

function showLoad(run, axis) {
  const { time, ...load } = run.load;
  const figure = (value) => element("b", "", rounded(value));
  throughput.show(time, new Map([["segments per second", load.throughput]]), axis);
  latency.show(time, new Map(["p50", "p99"].map((name) => [name, load[name]])), axis);
  lag.show(time, new Map([["events waiting", load.lag]]), axis);

  const overall = run.totals.segments / (run.seconds || 1);
  if (run.ended) fill(byId("throughput"), "overall ", figure(overall));
  else fill(byId("throughput"), figure(load.throughput.findLast((rate) => rate != null)));
  const { p50, p99 } = run.latency;
  fill(byId("latency"), swatch(0), "p50 ", figure(p50), swatch(1), "p99 ", figure(p99));
  const known = load.lag.filter((events) => events != null);
  const workers = run.workers == null ? "" : `${counted(run.workers, "worker")} · `;
  if (run.ended) fill(byId("lag"), "at most ", figure(known.length ? Math.max(...known) : null));
  else fill(byId("lag"), workers, figure(run.lag));
}

/** Only what this run's learner has: a neural one has no phrase pairs, a prompted one no weights. */
function updateTiles({ phrases_added: pairs, updates }) {
  if (pairs) return [["Phrase pairs learned", fixed(pairs), counted(updates, "weight update")]];
  return updates ? [["Weight updates", fixed(updates), "post-edits that moved weights"]] : [];
}

const change = (pair, format) => pair.map((value) => format(value)).join(" → ");

/** The total, and each check that some segment fails. The first release's outcomes have none. */
function failureTiles([before, after]) {
  if (!before) return [];
  const total = (counts) => fixed(Object.values(counts).reduce((sum, count) => sum + count));
  const lines = Object.keys(before)
    .filter((check) => before[check] || after[check])
    .map((check) => {
      const line = `${checkName(check)} ${change([before[check], after[check]], fixed)}`;
      return element("span", after[check] > before[check] ? "loss" : "", line);
    });
  return [["Check failures", change([before, after], total), ...(lines.length ? lines : ["baseline → adaptive"])]];
}

function showTiles({ totals, ...run }) {
  const [wins, ties, losses] = totals.results;
  const bleus = (pair) => change(pair, (bleu) => fixed(bleu, 1));
  const tiles = [
    ["Corpus BLEU", bleus(totals.bleu), "baseline → adaptive", `cased ${bleus(totals.cased_bleu)}`],
    ["Edit rate", change(totals.edit_rate, percent), "edits per word"],
    ...failureTiles(totals.check_failures),
    ["Wins", fixed(wins), `${fixed(ties)} tied, ${fixed(losses)} lost`],
    ...updateTiles(totals),
    ["Translators", fixed(run.translators), `${fixed(run.active)} active`],
    ["Events rejected", fixed(run.rejected), counted(run.errors, "error"), `${counted(run.duplicates, "duplicate")} dropped`],
  ];
  const tile = ([title, ...values]) =>
    element("div", "card", element("dt", "", title), ...values.map((v) => element("dd", "", v)));
  fill(byId("tiles"), ...tiles.map(tile));
}
