"""A child process that cannot outlive this one."""

import asyncio
import os
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

# The pipe on standard input closes when this process ends, even by SIGKILL. A subshell waits for
# that and kills the child's own process group.
WATCHDOG = 'exec 3<&0; (trap "" TERM; read _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-'


class Child:
    def __init__(
        self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.log = log
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                ["sh", "-c", WATCHDOG, "sh", *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=env,
                start_new_session=True,  # Ctrl-C is for the parent, which stops things in order.
            )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    async def wait(self) -> int:
        while self.running:
            await asyncio.sleep(0.1)
        self.kill()
        return self.process.returncode

    async def stop(self, timeout: float = 30) -> None:
        """Ask it to stop, and kill it if it does not."""
        self.process.terminate()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.wait(), timeout)
        finally:
            self.kill()

    def kill(self) -> None:
        if self.running:
            os.killpg(self.process.pid, signal.SIGKILL)
        if self.process.stdin:
            self.process.stdin.close()  # Ends the subshell.
        self.process.wait()

    def log_tail(self) -> str:
        lines = self.log.read_text(errors="replace").splitlines()
        return "\n".join([line for line in lines if not line.startswith("\t")][-8:])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
