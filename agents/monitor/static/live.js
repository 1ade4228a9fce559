// Asks the server for what is on view, twice a second, and hands it to the parts of the page.

import { parameters, readAddress, view, writeAddress } from "./address.js";
import { isSame, RunCopy } from "./copy.js";
import { connectDetail, showDetail } from "./detail.js";
import { byId, fill } from "./dom.js";
import { connectHeader, showHeader } from "./header.js";
import { showOverview } from "./overview.js";
import { connectTable, showTable } from "./table.js";

const TIMEOUT_MS = { state: 5000, copy: 30000 };
const reader = Math.random().toString(36).slice(2);

let shown = null; // The state on the screen.
let paused = false;
let pausedCopy = null;
let finalCopy = null; // Taken when the server says that it is about to stop.
let latestRequest = 0;
let isAsking = false;

/** The server's answer as `body`, or else its `status` if it gave one. */
async function ask(route, values) {
  try {
    const response = await fetch(`${route}?${parameters(values)}`, { signal: AbortSignal.timeout(TIMEOUT_MS[route]) });
    return response.ok ? { body: await response.json() } : { status: response.status };
  } catch {
    return {};
  }
}

async function takeCopy(values) {
  const { body } = await ask("copy", values);
  return body ? new RunCopy(body) : null;
}

async function refresh() {
  const request = ++latestRequest;
  isAsking = true;
  const asked = { ...view, segment: view.segment ?? pausedCopy?.find(view)?.segments };
  const answer = await ask("state", { ...asked, reader: finalCopy ? null : reader });
  // In place of a run that it lacks, the server gives another.
  const state = answer.body?.run && (asked.run ?? answer.body.run.name) === answer.body.run.name ? answer.body : null;
  if (state?.closing) finalCopy ??= await takeCopy({ run: state.run.name, text: true, reader });
  else if (state) finalCopy = null;
  if (request !== latestRequest) return; // The view has changed since.
  isAsking = false;

  const newest = state ?? finalCopy?.state(asked);
  if (paused && pausedCopy) show(withSegmentsOf(newest, pausedCopy.state(view)));
  else if (!paused && newest) show(newest);
  showHeader({ answer, run: shown?.run, paused, hasRun: Boolean(state), hasCopy: Boolean(finalCopy) });
}

/** Text is never held: a segment that is erased leaves a paused page too. */
function withSegmentsOf(newest, held) {
  if (!newest?.translator || !held.translator || !isSame(newest.translator, held.translator)) return held;
  return { ...held, translator: { ...held.translator, latest: newest.translator.latest } };
}

function show(state) {
  const { run, table, translator } = (shown = state);
  writeAddress({ run: run.name, page: table.page, profile: translator?.profile, translator: translator?.name });
  byId("run").hidden = false;
  showOverview(run);
  showTable(table, view, run);
  showDetail(translator, view);
}

function changeView(changes) {
  writeAddress(changes);
  if (shown && shown.run.name !== view.run) {
    shown = finalCopy = null;
    setPaused(false);
  }
  refresh();
}

async function setPaused(value) {
  [paused, pausedCopy] = [value, null];
  fill(byId("pause"), paused ? "Resume" : "Pause");
  const held = shown;
  if (!paused || !held) return;
  const copy = (await takeCopy({ run: held.run.name }))?.rewindTo(held) ?? finalCopy;
  if (paused && shown === held) pausedCopy = copy;
}

byId("pause").onclick = () => setPaused(!paused).then(refresh);
onhashchange = (event) => {
  readAddress(event.newURL); // A poll may have written the old address back by now.
  byId("search").value = view.search;
  changeView({});
};
readAddress(location.href);
connectHeader((run) => changeView({ run, page: 0, profile: null, translator: null, segment: null }));
connectTable(view, changeView);
connectDetail(changeView);
new Worker("static/tick.js").onmessage = () => isAsking || refresh();
refresh();
