// Which run is on view, what state it is in, and what the reader must know before trusting it.

import { view } from "./address.js";
import { byId, element, fill } from "./dom.js";
import { counted, duration, signed } from "./format.js";

const COLOURS = { live: "gain", stalled: "warn", interrupted: "warn", unreachable: "loss", disconnected: "loss" };

let answeredAt = null;
let knownRuns = null; // Those that there were when this one was chosen.

export function connectHeader(openRun) {
  const choose = (event) => {
    knownRuns = null;
    openRun(event.target.value);
  };
  byId("runs").onchange = choose;
  byId("other-run").onclick = (event) => event.target.matches("button") && choose(event);
}

/** `run` is the one on the screen. `hasRun` says whether the server's `answer` has it too. */
export function showHeader({ answer, run, paused, hasRun, hasCopy }) {
  const listing = answer.body;
  if (hasRun) answeredAt = new Date();
  if (listing) showRuns(listing, hasRun);
  byId("run").hidden = byId("pause").hidden = !run;
  byId("empty").hidden = view.run != null || !listing;
  byId("runs").disabled = !listing;

  const current = hasRun ? listing.run : run;
  const status = statusOf(listing, hasRun || current?.finished ? current : null);
  const isHeld = paused && status === "live";
  byId("status").className = isHeld ? "" : (COLOURS[status] ?? "");
  fill(byId("status"), isHeld ? "Paused" : status[0].toUpperCase() + status.slice(1));
  byId("connection-error").className = current?.finished && !answer.status ? "note" : "alert";
  say("connection-error", listing ? "" : lostConnection(answer.status, current, hasCopy));
  say("trouble", status === "unreachable" && !hasRun ? "Kafka does not answer." : status === current?.status && current.reason);
  say("errors", run?.errors && errors(run));
  if (run) showTitle(run);
}

function statusOf(listing, run) {
  if (run) return run.status;
  if (!listing) return "disconnected";
  return listing.reachable ? "waiting" : "unreachable";
}

function say(id, text, ...more) {
  byId(id).hidden = !text;
  fill(byId(id), ...(text ? [text, ...more] : []));
}

function showTitle(run) {
  const modes = new Set(run.curves.groups.map((group) => `${group.mode} mode`));
  fill(byId("elapsed"), [...modes, duration(run.seconds)].join(" · "));
  document.title = `${signed(run.totals.difference)} · catstream`;
}

const runName = (name) => name || "(no run)";

/** Another run is offered, and never opened under the reader. */
function showRuns({ runs, statuses, starts }, hasRun) {
  knownRuns ??= new Set(runs);
  const label = (name, index) => runName(name) + (name === view.run ? "" : ` · ${statuses[index]}`);
  byId("runs").hidden = !runs.length;
  fill(byId("runs"), ...runs.map((name, index) => new Option(label(name, index), name)));
  const place = runs.indexOf(view.run);
  if (byId("runs").selectedIndex !== place) byId("runs").selectedIndex = place;

  const isNews = (name, index) => starts[index] > starts[place] && (statuses[index] === "live" || !knownRuns.has(name));
  const other = hasRun ? runs.find(isNews) : runs[0];
  const offer = other == null ? [] : [Object.assign(element("button", "", `Open ${runName(other)}`), { value: other })];
  const absent = `The monitor has no run ${runName(view.run)}. It may have expired, or not have been read yet. `;
  if (hasRun) say("other-run", other != null && "There is a newer run. ", ...offer);
  else say("other-run", view.run != null && absent, ...offer);
}

function errors(run) {
  const reason = run.last_error ? ` The latest: ${run.last_error}` : "";
  return `${counted(run.errors, "error")}: requests or post-edits that failed, and are not scored.${reason}`;
}

function lostConnection(status, run, hasCopy) {
  if (status === 401) return "The server wants its token again. Reload the page to give it.";
  if (run?.finished && !status) {
    const kept = hasCopy ? ", which you can explore until you close or reload the page" : "";
    return `The server has stopped. These are the run's final figures${kept}. Its folder has report.html.`;
  }
  const age = answeredAt ? ` These figures are from ${answeredAt.toLocaleTimeString()}.` : "";
  return `The connection is lost.${age} Trying again.`;
}
