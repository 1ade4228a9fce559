// A worker that says when to poll. A hidden tab's own timers may fire only once a minute.

setInterval(() => postMessage(null), 500);
