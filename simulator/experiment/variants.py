"""What an experiment compares. A variant is a model or a system, in one mode with its settings."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from onlinemt import InputError, Mode, Model, Settings
from onlinemt.engines.reranking import RerankingLearner
from onlinemt.engines.systems.spec import PA_SETTINGS
from onlinemt.learners import LEARNERS
from onlinemt.neural.learning.learner import NeuralLearner
from onlinemt.profile.learner import StaticLearner
from onlinemt.profile.settings import Part
from onlinemt.systems import SystemSpec, load_model

MAX_VARIANTS = 100  # Our limit: each has a row in every table, and a panel in the report.

Sweep = Mapping[str, Sequence[Any]]  # The values to try, by the name of a field of `Settings`.


@dataclass(frozen=True)
class ModelSpec:
    """Says how to load a model, so that each process can load its own."""

    folder: Path | None = None
    system: SystemSpec | None = None

    @cached_property
    def model(self) -> Model:
        return load_model(self.folder, self.system)

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_spec, (self.folder, self.system)

    @property
    def signature(self) -> str:
        """A text that changes whenever the model or the system's code does."""
        return f"{self.model.fingerprint} {self.system.signature if self.system else ''}"


@cache
def _shared_spec(folder: Path | None, system: SystemSpec | None) -> ModelSpec:
    """Return one spec per process for each model, so that the process loads that model once."""
    return ModelSpec(folder, system)


class Variant(NamedTuple):
    """One of the things that an experiment compares: a model or system, its mode and settings."""

    label: str  # Names what sets it apart from the others, and always its mode.
    baseline_name: str  # The name of its baseline's model or system, where there are several.
    spec: ModelSpec
    baseline: ModelSpec  # The same as `spec`, except that an update rule has its model's.
    mode: Mode
    settings: Settings

    @property
    def finds_baseline(self) -> bool:
        """Whether translating yields the baseline's translation too, at no further cost."""
        learner = next(each for each in LEARNERS if each.suits(self.spec.model, self.mode))
        return learner in (StaticLearner, RerankingLearner, NeuralLearner)


def variants(
    models: Sequence[ModelSpec],
    systems: Sequence[SystemSpec],
    modes: Sequence[Mode],
    sweep: Sweep,
    without: frozenset[Part] = frozenset(),
    ablated: Sequence[Part] = (),
) -> list[Variant]:
    """List every combination that can differ from the others. An update rule joins each model."""
    specs = list(_specs(models, systems))
    names = {spec: name for name, spec, _ in specs}
    fixed = Settings(without=without, **{name: values[0] for name, values in sweep.items()})
    for system, mode in product(() if models else systems, modes):
        system.check(mode, fixed)
    swept = {name: values for name, values in sweep.items() if len(values) > 1}
    if ablated:
        swept["without"] = [without, *(without | {part} for part in ablated if part not in without)]

    def combinations() -> Iterator[Variant]:
        for name, spec, baseline in specs:
            for mode in _modes_of(spec, baseline, modes):
                relevant = [each for each in swept if _depends_on(spec.model, mode, each)]
                for values in product(*map(swept.__getitem__, relevant)):
                    chosen = dict(zip(relevant, values, strict=True))
                    label = " ".join([name, mode, *_described(chosen, without)]).strip()
                    settings = replace(fixed, **chosen)
                    yield Variant(label, names[baseline], spec, baseline, mode, settings)

    found = list(islice(combinations(), MAX_VARIANTS + 1))
    if len(found) > MAX_VARIANTS:
        raise InputError(f"An experiment compares at most {MAX_VARIANTS} variants: sweep less.")
    for name, values in swept.items():
        for value in values:
            Settings(**{name: value})  # `replace` checks nothing.
        if not any(_depends_on(each.spec.model, each.mode, name) for each in found):
            flag = "ablate" if name == "without" else name
            raise InputError(f"--{flag} changes none of these systems in these modes.")
    return found


def _specs(
    models: Sequence[ModelSpec], systems: Sequence[SystemSpec]
) -> Iterator[tuple[str, ModelSpec, ModelSpec]]:
    """Yield each model's or system's name, spec and baseline. A lone one needs no name."""
    found = [(_name(each) if len(models) > 1 else "", each, each) for each in models]
    on_models = found[:]
    for system in systems:
        if system.needs_model and models:
            found += [
                (f"{name} {system.name}".strip(), ModelSpec(base.folder, system), base)
                for name, base, _ in on_models
            ]
        else:
            spec = ModelSpec(None, system)
            found.append((system.name if models or len(systems) > 1 else "", spec, spec))
    uses = Counter[str]()
    for name, spec, baseline in found:
        uses[name] += 1
        yield name if uses[name] == 1 else f"{name} ({uses[name]})", spec, baseline


def _name(spec: ModelSpec) -> str:
    return spec.model.manifest.engine or Path(spec.folder or "").resolve().name


def _modes_of(spec: ModelSpec, baseline: ModelSpec, asked: Sequence[Mode]) -> list[Mode]:
    """Choose the modes to play, of those that were asked for.

    A class or a service has one way to learn, `full`. An update rule's `static` is its model's.
    """
    if spec is not baseline:
        return [mode for mode in asked if mode is not Mode.STATIC] or [Mode.FULL]
    return list(dict.fromkeys(mode if mode in spec.model.modes else Mode.FULL for mode in asked))


def _depends_on(model: Model, mode: Mode, setting: str) -> bool:
    """Return whether a setting can change what a model suggests in a mode."""
    if mode is Mode.STATIC or model.is_verbatim:
        return False
    if setting == "without":
        return mode is Mode.FULL
    return not (model.make_rule and setting in PA_SETTINGS)


def _described(chosen: Mapping[str, Any], always_without: frozenset[Part]) -> Iterator[str]:
    """Yield the words that a variant's swept settings add to its label."""
    for name, value in chosen.items():
        if name == "without":
            yield from (f"without {part}" for part in value - always_without)
        else:
            yield f"{name}={value}"
