// Under the headline's curves, on their time axis: the faults, errors and stages of the run.

import { byId, element, fill, svgElement } from "./dom.js";
import { duration, fixed } from "./format.js";

const LISTED_MARKS = 12;

/** Those of the cluster, and load stages, are few. Each has a numbered line in the charts. */
export function showMarks(marks) {
  const entries = marks.map((mark, index) => {
    const number = element("b", mark.kind === "fault" ? "loss" : "", `${index + 1}`);
    return element("li", "", number, ` ${mark.label || mark.kind}, ${duration(mark.time)}`);
  });
  fill(byId("marks"), ...entries.slice(-LISTED_MARKS));
}

/** Those of single events are many. Each kind has a row, with a tick wherever there was one. */
export function showFaults(faults, seconds) {
  const rows = faults.map(({ kind, count, times }) => {
    const ticks = svgElement("path", { d: times.map((time) => `M${time.toFixed(3)} 0v1`).join("") });
    const box = { viewBox: `0 0 ${Math.max(seconds, 1)} 1`, preserveAspectRatio: "none", "aria-hidden": true };
    const label = element("span", "", `${kind.replaceAll("_", " ")} `, element("b", "", fixed(count)));
    return element("li", kind === "error" ? "loss" : "", label, svgElement("svg", box, ticks));
  });
  fill(byId("faults"), ...rows);
}
