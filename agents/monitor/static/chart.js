// Line charts on uPlot that follow their box's size and the page's colours.

import { element, fill, seriesColour, svgElement, swatch } from "./dom.js";
import { duration, compact, fixed, rounded } from "./format.js";

const DARK = matchMedia("(prefers-color-scheme: dark)");
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400, 604800];
const MARK_WIDTH = 16; // Pixels that a mark's number needs.

export const TIME = { tick: duration, title: duration, steps: STEPS };
export const SEGMENTS = {
  tick: compact,
  title: (count) => `Segment ${fixed(count)}`,
  steps: [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power)),
};

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const font = (size) => `${size}px ${getComputedStyle(document.body).fontFamily}`;

export class Chart {
  /** `onPick` is given the x value under a click. With `gaps`, no line is drawn across missing values. */
  constructor(box, xAxis, { large = false, gaps = false, onPick } = {}) {
    Object.assign(this, { box, xAxis, large, gaps, onPick });
    new ResizeObserver(() => this.plot?.setSize(this.size())).observe(box);
    DARK.addEventListener("change", () => this.plot && this.build());
  }

  /** `lines` maps each name to its values at `x`. The axis ends at `end`; `colours` sets the first lines'. */
  show(x, lines, { end = x.at(-1), marks = [], colours = [] } = {}) {
    const names = [...lines.keys()];
    const same = JSON.stringify([names, colours]) === JSON.stringify([this.names, this.colours]);
    Object.assign(this, { names, end, marks, colours, data: [x, ...lines.values()] });
    if (same) this.plot.setData(this.data);
    else this.build();
  }

  size() {
    return { width: this.box.clientWidth, height: this.box.clientHeight };
  }

  build() {
    this.plot?.destroy();
    this.tooltip = element("div", "tip");
    this.tooltip.hidden = true;
    this.plot = new uPlot(this.options(), this.data, this.box);
    const { over } = this.plot;
    over.append(this.tooltip);
    over.onclick = (event) => this.onPick?.(this.plot.posToVal(event.clientX - over.getBoundingClientRect().left, "x"));
  }

  options() {
    const axis = { stroke: colour("--muted"), font: font(11), ticks: { show: false }, gap: 5 };
    return {
      ...this.size(),
      padding: [this.large ? 18 : 8, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false }, bind: { click: () => null } },
      scales: {
        x: { time: false, range: () => [0, Math.max(this.end ?? 0, 1)] },
        y: { range: (_, low, high) => aroundZero(low ?? 0, high ?? 0) },
      },
      axes: [
        {
          ...axis,
          size: 22,
          space: 64,
          grid: { show: false },
          incrs: this.xAxis.steps,
          values: (_, ticks) => ticks.map(this.xAxis.tick),
        },
        {
          ...axis,
          size: 40,
          space: this.large ? 44 : 18,
          grid: { stroke: colour("--line"), width: 1 },
          values: (_, ticks) => ticks.map(compact),
        },
      ],
      series: [{}, ...this.names.map((_, index) => this.series(index))],
      hooks: { drawAxes: [(plot) => this.drawMarks(plot)], setCursor: [(plot) => this.showTooltip(plot)] },
    };
  }

  series(index) {
    const stroke = colour(this.colours[index] ?? seriesColour(index));
    return {
      stroke,
      fill: this.names.length === 1 ? `${stroke}1f` : undefined,
      width: this.large ? 2.25 : 1.5,
      spanGaps: !this.gaps,
      points: { show: false, size: 4, fill: stroke, filter: () => isolated(this.data[index + 1], this.gaps) },
    };
  }

  drawMarks(plot) {
    const { ctx: context, bbox } = plot;
    context.save();
    Object.assign(context, { lineWidth: devicePixelRatio, textAlign: "center", textBaseline: "bottom" });
    context.font = `600 ${font(11 * devicePixelRatio)}`;
    context.setLineDash([4 * devicePixelRatio, 3 * devicePixelRatio]);
    let free = 0;
    this.marks.forEach((mark, index) => {
      const x = Math.round(plot.valToPos(mark.time, "x", true)) + 0.5;
      context.strokeStyle = context.fillStyle = colour({ fault: "--loss", choice: "--text" }[mark.kind] ?? "--muted");
      context.globalAlpha = 0.55;
      context.stroke(new Path2D(`M ${x} ${bbox.top} v ${bbox.height}`));
      context.globalAlpha = 1;
      if (this.large && x >= free) {
        context.fillText(index + 1, x, bbox.top - 3 * devicePixelRatio);
        free = x + MARK_WIDTH * devicePixelRatio;
      }
    });
    context.restore();
  }

  /** Show the values under the pointer. */
  showTooltip(plot) {
    const { idx, left } = plot.cursor;
    this.tooltip.hidden = idx == null || left < 0 || this.data[0][idx] == null;
    if (this.tooltip.hidden) return;
    const values = this.names.map((name, index) => {
      const value = element("b", "", rounded(this.data[index + 1][idx]));
      return element("p", "", this.names.length > 1 ? swatch(index) : "", `${name} `, value);
    });
    fill(this.tooltip, element("p", "muted", this.xAxis.title(this.data[0][idx])), ...values);
    const flipped = left > plot.over.clientWidth / 2;
    this.tooltip.style.left = `${flipped ? left - this.tooltip.offsetWidth - 10 : left + 10}px`;
  }
}

/** The places of the values that no line reaches, which are drawn as dots. */
function isolated(values, hasGaps) {
  const known = [...values.keys()].filter((index) => values[index] != null);
  const alone = known.filter((at) => (hasGaps ? values[at - 1] == null && values[at + 1] == null : known.length === 1));
  return alone.length ? alone : null;
}

function aroundZero(low, high) {
  [low, high] = [Math.min(low, 0), Math.max(high, 0)];
  const margin = (high - low) * 0.06;
  return low === high ? [0, 1] : [low && low - margin, high + margin];
}

/** A small curve without axes, for a row of a table. */
export function sparkline(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const points = values.map((value, index) => {
    const height = high > low ? (value - low) / (high - low) : 0.5;
    return `${((100 * index) / (values.length - 1)).toFixed(1)},${(19 - 18 * height).toFixed(1)}`;
  });
  const box = { class: "spark", viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": true };
  return svgElement("svg", box, svgElement("polyline", { points: points.join(" ") }));
}
