// One translator: their curve, any point of which opens its segment.

import { Chart, SEGMENTS } from "./chart.js";
import { byId, element, fill, swatch } from "./dom.js";
import { counted, fixed, percent, signed, signClass } from "./format.js";
import { differsFromClean } from "./overview.js";
import { segment } from "./segment.js";

let curve, shown;
let point = 0; // The number of the segment at the top of the list.

/** `changeView` changes what the page asks the server for. */
export function connectDetail(changeView) {
  const open = (changes) => {
    changeView(changes);
    byId("segments").scrollTop = 0;
  };
  const openPoint = (number) => open({ segment: (point = Math.max(1, Math.min(Math.round(number), shown.segments))) });
  curve = new Chart(byId("own-curve"), SEGMENTS, { onPick: openPoint });
  byId("worst").onclick = () => shown.worst && openPoint(shown.worst);
  byId("earlier").onclick = () => openPoint(point - 1);
  byId("later").onclick = () => openPoint(point + 1);
  byId("latest").onclick = () => open({ segment: null });
  byId("segments").onclick = (event) => {
    const teacher = event.target.closest("button")?.dataset;
    if (!teacher) return;
    open({ translator: teacher.translator, segment: Number(teacher.segment) });
    byId("name").scrollIntoView({ block: "nearest" });
  };
}

export function showDetail(translator, view) {
  byId("detail").hidden = !translator;
  if (!translator) return;
  [shown, point] = [translator, Math.min(view.segment ?? Infinity, translator.segments)];
  showHeading(translator);
  showCurve(translator, view.segment ? [{ time: point, kind: "choice" }] : []);
  showSegments(translator, view.segment != null);
}

function showHeading(translator) {
  const { name, profile, difference, clean_difference: clean } = translator;
  const about = [translator.kind, counted(translator.segments, "segment")];
  if (profile !== name) about.unshift(`profile ${profile}`);
  if (translator.altered) about.push(`${percent(translator.altered)} of post-edits altered`);
  fill(byId("name"), name);
  fill(byId("about"), about.join(" · "));
  const sum = (value) => element("span", signClass(value), signed(value));
  const cleanSum = differsFromClean(translator) ? [element("small", "muted", " ", swatch(1), "clean "), sum(clean)] : [];
  fill(byId("own-difference"), sum(difference), ...cleanSum);
}

function showCurve(translator, marks) {
  const [counts, values] = translator.curve;
  const lines = new Map([["difference", values]]);
  if (differsFromClean(translator)) lines.set("clean gain", translator.clean_curve);
  curve.show(counts, lines, { marks, colours: [translator.difference < 0 ? "--loss" : "--gain"] });
}

function showSegments({ latest, segments, worst }, isChosen) {
  const disabled = { worst: !worst, earlier: point <= 1, later: point >= segments, latest: !isChosen };
  for (const [id, value] of Object.entries(disabled)) byId(id).ariaDisabled = value;
  fill(byId("listed"), isChosen ? `Segment ${fixed(point)} and before` : "Latest segments");
  const gone = `Segment ${fixed(point)} is not kept: it was erased, or did not fit in memory.`;
  const note = !point || latest.some((each) => each.number === point) ? [] : [element("p", "segment muted", gone)];
  fill(byId("segments"), ...note, ...latest.map(segment));
}
