"""The engine's argument."""

import re
from typing import NamedTuple

from onlinemt.errors import InputError

USAGE = (
    "huggingface:MODEL[,beam=N][,threads=N][,device=cpu|cuda|auto][,revision=NAME][,prefix=TEXT]"
)
ARGUMENT = re.compile(
    r"""(?P<name>[^,]+)
    (?: ,beam=(?P<beam>[1-9]\d?) | ,threads=(?P<threads>[1-9]\d?)
      | ,device=(?P<device>cpu|cuda|auto) | ,revision=(?P<revision>[^,]+) )*
    (?: ,prefix=(?P<prefix>.*) )?""",
    re.VERBOSE,
)
BEAM = 4


class EngineSettings(NamedTuple):
    name: str
    beam: int
    threads: int
    device: str
    revision: str | None
    prefix: str | None

    @classmethod
    def parse(cls, argument: str) -> "EngineSettings":
        if not (given := ARGUMENT.fullmatch(argument)):
            raise InputError(f"Write the engine as {USAGE}, with numbers from 1 to 99.")
        return cls(
            name=given["name"],
            beam=int(given["beam"] or BEAM),
            threads=int(given["threads"] or 1),
            device=given["device"] or "cpu",
            revision=given["revision"],
            prefix=given["prefix"],
        )
