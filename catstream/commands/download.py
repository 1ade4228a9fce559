"""`catstream download` fetches a corpus from OPUS."""

import re
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn
from typer import Argument, Option

from onlinemt.errors import InputError
from onlinemt.formats import opus
from onlinemt.formats.languages import check_wanted


def download(
    name: Annotated[str, Argument(help="The corpus's name in OPUS.")] = "Europarl",
    *,
    src: Annotated[str, Option(help="The source language, as OPUS spells it: en.")],
    tgt: Annotated[str, Option(help="The target language, as OPUS spells it: es, pt_BR.")],
    out: Annotated[Path | None, Option(help="A new folder; NAME-SRC-TGT by default.")] = None,
    split: Annotated[
        str | None, Option(help="Also write train, dev and test of these sizes: 165000,6000,5000.")
    ] = None,
    release: Annotated[str, Option(help="A version in OPUS, such as v8.")] = "latest",
    api: Annotated[str, Option(envvar="CATSTREAM_OPUS", help="OPUS's API or a mirror.")] = opus.API,
) -> None:
    """Fetch Europarl or another corpus from OPUS, as line-aligned files."""
    check_wanted((src, tgt))
    sizes = parse_sizes(split) if split else []
    found = opus.find(name, src, tgt, release, api)
    out = out or Path(f"{name.lower()}-{src}-{tgt}")
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    console.print(f"Fetching {found.corpus} {found.version} from {found.url}")
    with Progress(BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=console) as bar:
        task = bar.add_task(name, total=None)

        def advance(done: int, total: int | None) -> None:
            bar.update(task, completed=done, total=total)

        counts = opus.download(found, (src, tgt), out, sizes, advance)
    for part, count in counts.items():
        print(f"{out / part}: {count:,} pairs")
    if counts["all"] < sum(sizes):
        console.print(f"The corpus is too small for --split {split}, so the last parts are short.")


def parse_sizes(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,9}(, ?\d{1,9}){2}", text):
        raise InputError(f"--split takes three sizes, such as 165000,6000,5000, not {text}")
    return [int(size) for size in text.split(",")]
