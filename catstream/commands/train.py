"""`catstream train`"""

import time
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

import onlinemt
from catstream import options
from onlinemt.corpora import Corpus


def train(
    corpus: options.Corpus,
    out: Annotated[Path, Option(help="The folder to write the model to.")],
    src: options.Source = None,
    tgt: options.Target = None,
    dev: Annotated[
        Path | None, Option(help="A corpus to tune on. Without it, the last pairs are held out.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Train a model on a corpus."""
    console, start = Console(stderr=True, markup=False, highlight=False), time.monotonic()
    pairs = Corpus(corpus, src, tgt)
    languages = pairs.source_language, pairs.target_language
    tuning = Corpus(dev, *languages) if dev else None

    def show(stage: str) -> None:
        console.print(f"{time.monotonic() - start:4.0f} s  {stage}", soft_wrap=True)

    onlinemt.train(pairs, *languages, out, tuning, show, seed)
    if pairs.skipped:
        show(f"Pairs skipped for an empty side: {pairs.skipped:,}")
    show(f"Wrote the model to {out}")
