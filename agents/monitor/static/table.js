// The table of translators. The server sorts and pages it, so its size does not grow with the run.

import { sparkline } from "./chart.js";
import { isSame } from "./copy.js";
import { byId, element, fill } from "./dom.js";
import { fixed, percent, signed, signClass } from "./format.js";
import { differsFromClean } from "./overview.js";

const body = byId("rows");
const headings = [...document.querySelectorAll("th[data-sort]")];
let shown = { rows: [], page: 0 };
let pressed = false;

/** `changeView` changes what the page asks the server for. */
export function connectTable(view, changeView) {
  for (const heading of headings) {
    const { sort, descending } = heading.dataset;
    heading.onclick = () =>
      changeView({ sort, descending: heading.ariaSort ? !view.descending : descending != null, page: 0 });
  }
  byId("search").value = view.search;
  byId("search").oninput = (event) => changeView({ search: event.target.value, page: 0 });
  byId("previous").onclick = () => changeView({ page: Math.max(0, shown.page - 1) });
  byId("next").onclick = () => changeView({ page: shown.page + 1 });
  body.onclick = (event) => {
    const chosen = shown.rows[event.target.closest("tr")?.sectionRowIndex];
    if (!chosen) return;
    changeView({ profile: chosen.profile, translator: chosen.name, segment: null });
    byId("name").scrollIntoView({ block: "nearest" }); // On a narrow screen it is below the table.
  };
  body.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    focusRow(event.target.closest("tr").sectionRowIndex + step);
  };
  // A row must not move between a press and its click.
  body.onpointerdown = () => (pressed = true);
  onpointerup = onpointercancel = oncontextmenu = () => void (pressed = false);
}

/** Where every post-edit is the clean reference, the clean gain is the difference, and has no column. */
export function showTable(table, view, { totals, altering }) {
  if (pressed) return;
  const hasClean = totals.altered > 0 || differsFromClean(totals);
  const sorted = hasClean || view.sort !== "clean_difference" ? view.sort : "difference";
  byId("translators").classList.toggle("has-clean", hasClean);
  for (const heading of headings) {
    const order = view.descending ? "descending" : "ascending";
    heading.ariaSort = heading.dataset.sort === sorted ? order : null;
  }
  const losing = `${table.losing ? fixed(table.losing) : "None"} of ${fixed(table.count)}`;
  const nobody = view.search ? "Nobody matches" : "Nobody has post-edited yet";
  fill(byId("losing"), table.count ? `${losing} behind the baseline${hasClean ? ", by clean gain" : ""}` : nobody);
  showAltering(altering);
  showRows(table, view, hasClean);
  showPages(table);
  shown = table;
}

/** A bad teacher's own suggestions may be as good as anyone's in the team, so no gain reveals them. */
function showAltering({ count, names }) {
  const more = count > names.length ? ` and ${fixed(count - names.length)} more` : "";
  byId("altering").hidden = !count;
  fill(byId("altering"), `${names.join(", ")}${more} altered many of their post-edits`);
}

const focusRow = (index) => body.rows[index]?.querySelector("button").focus({ preventScroll: true });

/** Rows stay and their contents change. The keyboard's focus follows its translator. */
function showRows({ rows }, view, hasClean) {
  const focused = shown.rows[[...body.rows].findIndex((tr) => tr.matches(":focus-within"))];
  while (body.rows.length > rows.length) body.lastChild.remove();
  while (body.rows.length < rows.length) body.append(emptyRow());
  rows.forEach((row, index) => {
    const [heading, kind, segments, difference, clean, altered, mean, curve] = body.rows[index].cells;
    const button = heading.firstChild;
    const colour = row.is_altering && row.clean_difference >= 0 ? "warn" : signClass(row.clean_difference);
    const coloured = (content) => element("span", colour, content);
    fill(button, row.name);
    button.title = `${row.name}, profile ${row.profile}`;
    button.ariaCurrent = isSame(row, { name: view.translator, profile: view.profile });
    fill(kind, row.kind);
    fill(segments, fixed(row.segments));
    fill(difference, hasClean ? signed(row.difference) : coloured(signed(row.difference)));
    fill(clean, coloured(signed(row.clean_difference)));
    fill(altered, row.altered ? element("span", "failure", percent(row.altered)) : "–");
    fill(mean, signed(row.mean, 2));
    fill(curve, coloured(sparkline(row.spark)));
  });
  if (focused) focusRow(rows.findIndex((row) => isSame(row, focused)));
}

function emptyRow() {
  const heading = element("th", "", element("button", ""));
  heading.scope = "row";
  const classes = ["muted roomy", "number roomy", "number plain", "number clean", "number clean", "number mean", "curve"];
  return element("tr", "", heading, ...classes.map((name) => element("td", name)));
}

function showPages({ count, page, page_size, rows }) {
  const before = page * page_size;
  byId("pages").hidden = count <= page_size;
  fill(byId("range"), `${fixed(before + 1)} to ${fixed(before + rows.length)} of ${fixed(count)}`);
  byId("previous").ariaDisabled = page === 0;
  byId("next").ariaDisabled = before + rows.length >= count;
}
