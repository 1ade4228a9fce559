"""The cases of ../shared/cases/text.jsonl, on a model of Europarl."""

import os

from benchmarks.cases import read_cases
from onlinemt import Model, train
from onlinemt.corpora import Corpus

MODEL_VARIABLE = "CATSTREAM_EUROPARL_MODEL"  # An en-es model's folder spares a minute of training.
LEAST_SHARE = 0.97  # All hold, but tuning may round otherwise on another processor.


def test_the_cases_hold(shared, tmp_path):
    if MODEL_VARIABLE in os.environ:
        model = Model.load(os.environ[MODEL_VARIABLE])
    else:
        corpus, dev = (
            Corpus(shared / "corpora/europarl-en-es" / n, "en", "es") for n in ("train", "dev")
        )
        model = train(corpus, "en", "es", tmp_path / "model", dev=dev)
    cases = read_cases(shared / "cases/text.jsonl")
    shown = {number: case.suggestion(model) for number, case in enumerate(cases)}
    failed = [(text, *faults) for n, text in shown.items() if (faults := [*cases[n].faults(text)])]
    assert len(failed) <= (1 - LEAST_SHARE) * len(cases), failed
