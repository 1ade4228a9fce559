// The top of the page: is the run learning, and does it keep up?

import { Chart, TIME } from "./chart.js";
import { byId, element, fill, swatch } from "./dom.js";
import { showFaults, showMarks } from "./faults.js";
import { checkName, counted, fixed, percent, probability, rounded, signed, signClass } from "./format.js";

const MEASURED = {
  "own-post-edit": "Against the suggestions' post-edits, so it also rises when translators keep what they are shown",
  "logged-mt": "Against a log's post-edits, which lean towards its MT, the baseline: this understates the gain",
  "suggestion-post-edit": "Against post-edits made from the suggestions, which favour them: this is no saving",
};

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

const isSignificant = (figure) => figure?.margin != null && Math.abs(figure.value) > figure.margin;

export const differsFromClean = (figures) => Math.abs(figures.clean_difference - figures.difference) > 0.05;

/** The editing saved, with the interval and the p-value that the report gives. */
function saving({ verdict }) {
  if (!verdict?.saving) return [];
  const { value, margin, p_value: p } = verdict.saving;
  const share = `${percent(Math.abs(value))}${margin ? ` ± ${percent(margin)}` : ""}`;
  return [`${share} ${value < 0 ? "more" : "less"} editing`, ...(margin == null ? [] : [probability(p)])];
}

/** Whoever watches a running test will see it pass by chance, so a run under way says "so far". */
function finding({ segments, method, verdict, changes: [changed] }, hasEnded) {
  const soFar = hasEnded ? "" : " so far";
  if (!segments) return hasEnded ? "No segment was scored" : "Waiting for the first post-edit";
  if (method === "suggestion-post-edit") return "Only a control can show a saving";
  if (!verdict) return "Too long to judge here: see the report";
  if (verdict.is_harmful) return `Learning is harmful${soFar}`;
  if (!changed) return "Level with the baseline";
  if (verdict.clean_gain.margin == null) return hasEnded ? "Too little text to tell" : "Too early to tell";
  return `${isSignificant(verdict.saving) ? "Learning saves editing" : "No clear saving"}${soFar}`;
}

function showHeadline({ totals, ended }) {
  fill(byId("difference"), element("span", signClass(totals.difference), signed(totals.difference)));
  fill(byId("measured"), totals.segments ? MEASURED[totals.method] : "");
  byId("clean-gain").hidden = !differsFromClean(totals);
  const clean = element("b", signClass(totals.clean_difference), signed(totals.clean_difference));
  fill(byId("clean-gain"), "Clean gain ", clean, ", against the clean reference");
  fill(byId("verdict"), finding(totals, ended));
  const errors = totals.verdict?.taught_errors;
  const done = `${fixed(100 * totals.edit_rate[1], 1)} edits per 100 words over ${counted(totals.segments, "segment")}`;
  const evidence = [...saving(totals), done, ...(errors ? [`a translator's error in ${counted(errors, "suggestion")}`] : [])];
  fill(byId("evidence"), totals.segments ? evidence.join(" · ") : "");
}

function showCurves({ time, groups }, axis) {
  const oneMode = groups.length > 1 && groups.every((group) => group.mode === groups[0].mode);
  const name = (group) => (oneMode ? group.kind : `${group.mode} · ${group.kind}`);
  const lines = groups.map((group) => [name(group), group.values]);
  curves.show(time, new Map(lines.length ? lines : [["difference", time.map(() => 0)]]), axis);
  const entries = groups.map((group, index) => {
    const sum = element("b", signClass(group.difference), signed(group.difference, 0));
    const clean = differsFromClean(group) ? [`clean ${signed(group.clean_difference, 0)}`] : [];
    const harm = group.verdict?.is_harmful ? ["harmful"] : [];
    const note = element("span", "muted", [...harm, ...clean, ...saving(group)].join(" · "));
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
  const [changed, better, worse] = totals.changes;
  const time = totals.verdict ? [`time saved ${percent(totals.verdict.time_saved.value)}, modelled`] : [];
  const bleus = (pair) => change(pair, (bleu) => fixed(bleu, 1));
  const tiles = [
    ["Corpus BLEU", bleus(totals.bleu), "against the post-edits", `cased ${bleus(totals.cased_bleu)}`],
    ["Edit rate", change(totals.edit_rate.filter((rate) => rate != null), percent), "edits per word", ...time],
    ["Suggestions changed", fixed(changed), better == null ? "by learning" : `${fixed(better)} better, ${fixed(worse)} worse`],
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
