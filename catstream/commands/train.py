from pathlib import Path
from typing import Annotated

from typer import Option

import onlinemt
from catstream import options
from catstream.console import report_skipped, stopwatch
from onlinemt.corpora import Corpus

DEV_HELP = "A corpus to tune on; repeat it for several. Without it, the last pairs are held out."


def train(
    corpus: options.Corpora,
    out: Annotated[Path, Option(help="The folder to write the model to.")],
    src: options.Source = None,
    tgt: options.Target = None,
    dev: Annotated[list[Path] | None, Option(help=DEV_HELP)] = None,
    engine: options.Engine = None,
    seed: options.Seed = 0,
) -> None:
    """Train a model on a corpus."""
    show = stopwatch()
    pairs = Corpus(corpus, src, tgt)
    languages = pairs.source_language, pairs.target_language
    tuning = Corpus(dev, *languages) if dev else None
    if engine and dev:
        raise onlinemt.InputError("--dev tunes the built-in decoder, which --engine replaces.")
    try:
        if engine:
            onlinemt.wrap_engine(engine, *languages, out, pairs, show)
        else:
            onlinemt.train(pairs, *languages, out, tuning, show, seed)
    finally:  # What was skipped may be why there was too little to train on.
        for each in filter(None, (pairs, tuning)):
            report_skipped(each)
    show(f"Wrote the model to {out}")
