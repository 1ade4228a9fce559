"""`catstream experiment`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from catstream import options
from catstream.languages import languages_of
from onlinemt import InputError, Mode, Model, Settings, wrap_engine
from onlinemt.corpora import Corpus
from onlinemt.scoring.quality import Quality
from onlinemt.settings import Part
from simulator.experiment.run import Plan, run

MODE_HELP = "What learns; full by default. Repeat it to set modes side by side."
TRAIN_HELP = "For the mode oracle: the corpus that the model was trained on."
C_HELP = "C, the longest PA step. The default depends on the mode."
CONSTRAINTS_HELP = "How many entries each step corrects. The default depends on the mode."


def experiment(
    corpus: options.Corpus,
    out: Annotated[Path, Option(help="The run's folder.")],
    model: Annotated[Path | None, Option(help="The folder that `train` wrote.")] = None,
    engine: options.Engine = None,
    src: options.Source = None,
    tgt: options.Target = None,
    mode: Annotated[list[Mode] | None, Option(help=MODE_HELP)] = None,
    blocks: Annotated[int, Option(min=1, max=1_000, help="Each starts afresh.")] = 5,
    block_size: Annotated[int, Option(min=1, max=1_000_000, help="In segments.")] = 1_000,
    train: Annotated[Path | None, Option(help=TRAIN_HELP)] = None,
    quality: Annotated[Quality, Option(help="Q, which picks the pseudo-target.")] = Quality.BLEUMIX,
    aggressiveness: Annotated[float | None, Option(help=C_HELP)] = None,
    nbest: Annotated[int, Option(help="The size of the N-best list.")] = Settings().nbest,
    constraints: Annotated[int | None, Option(help=CONSTRAINTS_HELP)] = None,
    without: Annotated[list[Part] | None, Option(help="A part of full to leave out.")] = None,
    seed: options.Seed = 0,
) -> None:
    """Play adjacent blocks of a corpus, each from an empty profile, as in the published study."""
    modes = tuple(dict.fromkeys(mode or [Mode.FULL]))
    if (Mode.ORACLE in modes) != bool(train):
        raise InputError("The mode oracle and --train, the model's training corpus, go together.")
    learner = Settings(
        quality=quality,
        aggressiveness=aggressiveness,
        nbest=nbest,
        constraints=constraints,
        without=frozenset(without or ()),
    )
    if model and not engine:
        baseline = Model.load(model)
        pairs = Corpus(corpus, *languages_of(baseline, src, tgt))
    elif engine and not model:
        pairs = Corpus(corpus, src, tgt)
        baseline = wrap_engine(engine, pairs.source_language, pairs.target_language, out / "model")
    else:
        raise InputError("Give either --model or --engine.")
    training = Corpus(train, pairs.source_language, pairs.target_language) if train else None
    plan = Plan(modes, blocks, block_size, learner, seed)
    run(plan, baseline, pairs, training, out, corpus=str(corpus), train=train and str(train))
