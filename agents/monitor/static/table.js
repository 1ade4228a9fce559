// The table of translators. The server sorts and pages it, so its size does not grow with the run.

import { sparkline } from "./chart.js";
import { byId, element, fill } from "./dom.js";
import { fixed, signed, signClass } from "./format.js";

const body = byId("rows");
const headings = [...document.querySelectorAll("th[data-sort]")];
let shown = { rows: [], page: 0 };
let pressed = false;

/** `changeView` changes what the page asks the server for. */
export function connectTable(view, changeView) {
  for (const heading of headings) {
    const { sort } = heading.dataset;
    heading.onclick = () => changeView({ sort, descending: sort === view.sort && !view.descending, page: 0 });
  }
  byId("search").value = view.search;
  byId("search").oninput = (event) => changeView({ search: event.target.value, page: 0 });
  byId("previous").onclick = () => changeView({ page: Math.max(0, shown.page - 1) });
  byId("next").onclick = () => changeView({ page: shown.page + 1 });
  body.onclick = (event) => {
    const chosen = shown.rows[event.target.closest("tr")?.sectionRowIndex];
    if (!chosen) return;
    changeView({ profile: chosen.profile, translator: chosen.name });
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

export function showTable(table, view) {
  if (pressed) return;
  for (const heading of headings) {
    const order = view.descending ? "descending" : "ascending";
    heading.ariaSort = heading.dataset.sort === view.sort ? order : null;
  }
  const losing = `${table.losing ? fixed(table.losing) : "None"} of ${fixed(table.count)}`;
  const nobody = view.search ? "Nobody matches" : "Nobody has post-edited yet";
  fill(byId("losing"), table.count ? `${losing} behind the baseline` : nobody);
  showRows(table, view);
  showPages(table);
  shown = table;
}

const isSame = (row, other) => row.name === other.name && row.profile === other.profile;
const focusRow = (index) => body.rows[index]?.querySelector("button").focus({ preventScroll: true });

/** Rows stay and their contents change. The keyboard's focus follows its translator. */
function showRows({ rows }, view) {
  const focused = shown.rows[[...body.rows].findIndex((tr) => tr.matches(":focus-within"))];
  while (body.rows.length > rows.length) body.lastChild.remove();
  while (body.rows.length < rows.length) body.append(emptyRow());
  rows.forEach((row, index) => {
    const [heading, kind, segments, difference, mean, curve] = body.rows[index].cells;
    const button = heading.firstChild;
    const coloured = (content) => element("span", signClass(row.difference), content);
    fill(button, row.name);
    button.title = `${row.name}, profile ${row.profile}`;
    button.ariaCurrent = isSame(row, { name: view.translator, profile: view.profile });
    fill(kind, row.kind);
    fill(segments, fixed(row.segments));
    fill(difference, coloured(signed(row.difference)));
    fill(mean, signed(row.mean, 2));
    fill(curve, coloured(sparkline(row.spark)));
  });
  if (focused) focusRow(rows.findIndex((row) => isSame(row, focused)));
}

function emptyRow() {
  const heading = element("th", "", element("button", ""));
  heading.scope = "row";
  const classes = ["muted roomy", "number roomy", "number", "number", ""];
  return element("tr", "", heading, ...classes.map((name) => element("td", name)));
}

function showPages({ count, page, page_size, rows }) {
  const before = page * page_size;
  byId("pages").hidden = count <= page_size;
  fill(byId("range"), `${fixed(before + 1)} to ${fixed(before + rows.length)} of ${fixed(count)}`);
  byId("previous").ariaDisabled = page === 0;
  byId("next").ariaDisabled = before + rows.length >= count;
}
