// A stored profile's editing, week by week. It comes from the API, so only `serve` shows it.

import { byId, element, fill } from "./dom.js";
import { counted, fixed, percent } from "./format.js";

const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [5_000, 60_000];
const PAUSE_PER_WAIT = 20; // A report that takes long is asked for less often.

const [profiles, translators] = [byId("weeks-profile"), byId("weeks-translator")];
let weeks = [];
let timer;

const tone = (saving) => (saving?.low > 0 ? "gain" : saving?.high < 0 ? "loss" : "");
const interval = ({ low, high }) => `${percent(low)} to ${percent(high)}`;
const saved = (saving) => (saving ? element("span", tone(saving), `${percent(saving.share)} (${interval(saving)})`) : "–");

const COLUMNS = {
  Segments: (week) => fixed(week.segments),
  "Accepted unchanged": (week) => (week.accepted == null ? "–" : percent(week.accepted)),
  "Edits per word": (week) => fixed(week.edits_per_word, 3),
  "Seconds per word": (week) => fixed(week.seconds_per_word, 1),
  "With warnings": (week) => fixed(week.warnings),
};
const CONTROL_COLUMNS = {
  "In the control": (week) => fixed(week.control_segments),
  "Edits saved": (week) => saved(week.edits_saved),
  "Time saved": (week) => saved(week.seconds_saved),
};

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error((await response.json()).error);
  return response.json();
}

/** Each option's value is the address of a profile's report. */
async function listProfiles() {
  const { pairs } = await get("../v1/language-pairs");
  const options = [];
  for (const { source, target } of pairs) {
    const query = new URLSearchParams({ source_language: source, target_language: target });
    for (const name of (await get(`../v1/profiles?${query}`)).profiles) {
      const label = pairs.length > 1 ? `${name} (${source} to ${target})` : name;
      options.push(new Option(label, `../v1/profiles/${encodeURIComponent(name)}/report?${query}`));
    }
  }
  return options;
}

function offer(select, options) {
  const chosen = select.value;
  fill(select, ...options);
  if (options.some((option) => option.value === chosen)) select.value = chosen;
}

async function refresh() {
  const started = performance.now();
  try {
    offer(profiles, await listProfiles());
    const address = profiles.value;
    byId("weeks").hidden = !address;
    byId("weeks-csv").href = address.replace("/report?", "/report.csv?");
    const report = address ? await get(address) : { weeks: [] };
    if (address !== profiles.value) return; // The reader's new choice is being fetched.
    weeks = report.weeks;
    show();
  } catch (error) {
    fill(byId("weeks-note"), `These figures could not be brought up to date. ${error.message}`);
  }
  clearTimeout(timer);
  const pause = Math.min(SHORTEST_PAUSE_MS + PAUSE_PER_WAIT * (performance.now() - started), LONGEST_PAUSE_MS);
  timer = setTimeout(() => requestAnimationFrame(refresh), pause); // A hidden tab gets no frames, and asks nothing.
}

function show() {
  const names = new Set(weeks.map((week) => week.translator).filter(Boolean));
  offer(translators, [new Option("Everyone", ""), ...[...names].map((name) => new Option(name, name))]);
  const rows = weeks.filter((week) => week.translator === (translators.value || null)).reverse();
  const [total] = rows;
  const columns = { ...COLUMNS, ...(total?.control_segments ? CONTROL_COLUMNS : {}) };
  const label = (week) => ({ all: "All weeks", unknown: "Date unknown" })[week] ?? week;
  const head = Object.keys(columns).map((name) => element("th", "number", name));
  const cells = (week) => Object.values(columns).map((cell) => element("td", "number", cell(week)));
  fill(
    byId("weeks-table"),
    element("thead", "", element("tr", "", element("th", "", "Week of"), ...head)),
    element("tbody", "", ...rows.map((week) => element("tr", "", element("th", "", label(week.week)), ...cells(week)))),
  );
  const [verdict, note] = total ? findings(total) : ["Nobody has post-edited in this profile yet", ""];
  fill(byId("weeks-verdict"), element("span", tone(total?.edits_saved), verdict));
  fill(byId("weeks-note"), note);
}

function findings({ segments, control_segments: shown, edits_saved: saving }) {
  const done = `${counted(segments, "segment")} post-edited`;
  if (!shown) return [done, "No saving can be measured without a control: see serve --control. A dash is unknown."];
  const control = `${counted(shown, "segment")} shown as the baseline`;
  if (!saving) return [done, `There is too little editing yet to measure a saving, with ${control}.`];
  const verdict = {
    gain: `Learning saved ${percent(saving.share)} of the edits`,
    loss: `Learning caused ${percent(-saving.share)} more edits`,
  }[tone(saving)];
  const note = `Measured against ${control}. The saving's 95% interval is ${interval(saving)}. A dash is unknown.`;
  return [verdict ?? "No saving or harm beyond chance so far", note];
}

profiles.onchange = () => {
  weeks = [];
  for (const part of ["verdict", "note", "table"]) fill(byId(`weeks-${part}`));
  refresh();
};
translators.onchange = () => weeks.length && show();
if (location.pathname.endsWith("/live/")) refresh();
