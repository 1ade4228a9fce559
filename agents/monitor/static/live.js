// Asks the server for what is on view, twice a second, and hands it to the parts of the page.

import { showDetail } from "./detail.js";
import { byId, fill } from "./dom.js";
import { duration, signed } from "./format.js";
import { showOverview } from "./overview.js";
import { connectTable, showTable } from "./table.js";

const POLL_MS = 500;
const TIMEOUT_MS = 5000;

// Kept in the address, so that a reload or a link shows the same thing.
const saved = new URLSearchParams(location.hash.slice(1));
const sorts = [...document.querySelectorAll("[data-sort]")].map((heading) => heading.dataset.sort);
const view = {
  run: saved.get("run"), // Null follows the newest run.
  sort: sorts.find((sort) => sort === saved.get("sort")) ?? "difference",
  descending: saved.get("descending") === "true",
  search: saved.get("search") ?? "",
  page: 0,
  profile: saved.get("profile"),
  translator: saved.get("translator"),
};
let run = null;
let updatedAt = null;
let paused = false;
let latestRequest = 0;
let timer;

const query = () => new URLSearchParams(Object.entries(view).filter(([, value]) => value != null));

function changeView(changes) {
  Object.assign(view, changes);
  history.replaceState(null, "", `#${query()}`);
  refresh();
}

async function refresh() {
  clearTimeout(timer);
  const request = ++latestRequest;
  const answer = await fetchState();
  if (request !== latestRequest) return; // The view has changed since.
  if (!paused) timer = setTimeout(refresh, POLL_MS);
  if (answer.state) show(answer.state);
  else showConnectionError(answer.status);
}

async function fetchState() {
  try {
    const response = await fetch(`state?${query()}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    return response.ok ? { state: await response.json() } : { status: response.status };
  } catch {
    return {};
  }
}

function show(state) {
  [run, updatedAt] = [state.run, new Date()];
  byId("connection-error").hidden = true;
  byId("empty").hidden = Boolean(run);
  byId("run").hidden = byId("runs").hidden = byId("elapsed").hidden = !run;
  if (paused) showStatus("Paused");
  else if (run?.finished) showStatus("Finished");
  else showStatus("Live", "gain");
  if (!run) return;

  const chosen = state.translator;
  Object.assign(view, { page: state.table.page, profile: chosen?.profile, translator: chosen?.name });
  document.title = `${signed(run.totals.difference)} · catstream`;
  fill(byId("runs"), ...state.runs.map((name) => new Option(name || "(no run)", name)));
  if (byId("runs").value !== run.name) byId("runs").value = run.name;
  const modes = new Set(run.curves.groups.map((group) => `${group.mode} mode`));
  fill(byId("elapsed"), [...modes, duration(run.seconds)].join(" · "));
  showOverview(run);
  showTable(state.table, view);
  showDetail(chosen);
}

function showStatus(text, className = "") {
  byId("status").className = className;
  fill(byId("status"), text);
}

function showConnectionError(status) {
  const age = updatedAt ? ` These figures are from ${updatedAt.toLocaleTimeString()}.` : "";
  let message = `The connection is lost.${age} ${paused ? "Resume to try" : "Trying"} again.`;
  if (status === 401) message = "The server wants its token again. Reload the page to give it.";
  const ended = run?.finished && !status;
  if (ended) {
    message = "The connection is lost, after the run finished. These are its final figures; ";
    message += "report.html in the run's folder has the rest.";
  }
  showStatus(ended ? "Finished" : "Disconnected", ended ? "" : "loss");
  fill(byId("connection-error"), message);
  byId("connection-error").hidden = false;
}

byId("runs").onchange = (event) => changeView({ run: event.target.value, page: 0, translator: null });
byId("pause").onclick = () => {
  paused = !paused;
  fill(byId("pause"), paused ? "Resume" : "Pause");
  if (!paused) return void refresh();
  clearTimeout(timer);
  latestRequest++;
  showStatus("Paused");
};
connectTable(view, changeView);
refresh();
