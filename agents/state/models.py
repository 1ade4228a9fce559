"""The models that the agents run, one for each language pair, and which one a profile gets."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from agents.state.changelog import ChangelogKey
from onlinemt import Model
from onlinemt.errors import InputError
from onlinemt.systems import SystemSpec, load_model
from onlinemt.text.languages import LanguagePair, UnknownPairError, closest_pair
from streams.codec import RefusedError, split_key
from streams.topics import is_of_a_pair, run_of_pair


class Models:
    """The models that the agents run, one for each language pair. The first is the default."""

    def __init__(self, default: Model, *others: Model) -> None:
        self.default = default
        self._by_run: dict[str, Model] = {}
        for model in default, *others:
            if (run := run_of_pair(pair_of(model))) in self._by_run:
                raise InputError(f"Two models translate {pair_of(model)}. Give one for each pair.")
            self._by_run[run] = model
        self.pairs = tuple(map(pair_of, self))

    @classmethod
    def load(cls, folders: Sequence[Path], system: SystemSpec | None = None) -> "Models":
        """Load the models' folders. A user's system is built on the first, if there is one."""
        return cls(load_model(next(iter(folders), None), system), *map(Model.load, folders[1:]))

    def __iter__(self) -> Iterator[Model]:
        return iter(self._by_run.values())

    def for_profile(self, profile: bytes, stored: ChangelogKey | None) -> Model:
        """Choose a profile's model: by its run if that names a pair, or else by its records."""
        run, _ = split_key(profile)
        if not is_of_a_pair(run):
            return self._closest(stored) if stored else self.default
        if run not in self._by_run:
            raise RefusedError("model", f"This worker has no model for the run {run}.")
        return self._by_run[run]

    def _closest(self, stored: ChangelogKey) -> Model:
        """Find the model that a profile was learned on, or else one that it can migrate to."""
        for model in self:
            if model.fingerprint == stored.model:
                return model
        with suppress(UnknownPairError):
            if stored.languages:
                return self._by_run[run_of_pair(closest_pair(self.pairs, *stored.languages))]
        return self.default


def pair_of(model: Model) -> LanguagePair:
    return LanguagePair(model.source_language, model.target_language)
