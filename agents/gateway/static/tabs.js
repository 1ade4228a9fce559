// A job is open in one tab at a time, or each would store its own state over the other's.

const channel = new BroadcastChannel("catstream-jobs");

export function claim(id) {
  channel.postMessage(id);
}

/** `handler` gets the id of each job that another tab opens or discards. */
export function onClaim(handler) {
  channel.onmessage = (event) => handler(event.data);
}
