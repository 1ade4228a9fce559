"""Which failures reject one event, and which stop the worker."""

import logging

from onlinemt.errors import EngineError, InputError, UnknownTermError
from streams.codec import ENGINE, RefusedError

log = logging.getLogger(__name__)


def as_refusal(error: Exception) -> RefusedError:
    """Blame the event for `error`, unless another worker might do better."""
    if isinstance(error, EngineError):
        return RefusedError(ENGINE, str(error), error.retry_after)
    if isinstance(error, MemoryError | OSError):
        raise error
    if isinstance(error, RefusedError):
        return error
    if isinstance(error, UnknownTermError):
        return RefusedError("unknown-term", str(error))
    if isinstance(error, InputError):
        return RefusedError("limit", str(error))
    # Updates are deterministic: stopping here would stop every worker that took over.
    log.error("An event made the library fail", exc_info=error)
    return RefusedError("error", f"The library failed with {type(error).__name__}.")
