// Says why something that the translator asked for was not done.

import { Refusal, unlessUnavailable } from "./api.js";
import { say } from "./dom.js";

/** Wraps an event handler, so that `alert` shows its refusal until the handler next runs. */
export function reporting(alert, handler) {
  return async (event) => {
    say(alert);
    try {
      await handler(event);
    } catch (error) {
      if (error instanceof Refusal) say(alert, error.message);
      else unlessUnavailable(error);
    }
  };
}
