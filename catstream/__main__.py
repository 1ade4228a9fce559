import os
import sys
from contextlib import suppress
from threading import Timer

from catstream.cli import main

EXIT_SECONDS = 15  # Ample for cleaning up.


def run() -> None:
    """Run the command, and force the exit if a thread of a user's system never returns."""
    try:
        main()
    except SystemExit as stop:
        timer = Timer(EXIT_SECONDS, os._exit, [stop.code or 0])
        timer.daemon = True
        timer.start()
        with suppress(OSError):  # Its reader may have gone.
            sys.stdout.flush()
        raise


if __name__ == "__main__":
    run()
