"""A system as a model. Its baseline is an instance that never learns."""

from collections.abc import Iterator
from functools import cached_property

from onlinemt.engines.systems.instance import OpenInstance
from onlinemt.errors import check_length
from onlinemt.profile.model import Model
from onlinemt.profile.model_folder import Manifest
from onlinemt.profile.settings import Mode
from onlinemt.protection.source import ModelTraits


class SystemModel(Model):
    """It has no folder, and no stored manifest leads to one: only `SystemSpec` makes it."""

    modes = (Mode.STATIC, Mode.FULL)
    is_verbatim = True

    def __init__(self, name: str, languages: tuple[str, str], open_instance: OpenInstance) -> None:
        source, target = languages
        super().__init__(
            Manifest(source_language=source, target_language=target, engine=f"system:{name}")
        )
        self.open_instance = open_instance
        self._baseline = open_instance("")

    @property
    def uses_kernels(self) -> bool:
        return False

    @property
    def event_seconds(self) -> float:
        """A call to a service only waits, so the next may start at once."""
        return 0.0 if self.concurrency else super().event_seconds

    @cached_property
    def traits(self) -> ModelTraits:
        """With these, protecting a source and restoring its translation change neither."""
        return super().traits._replace(takes_masks=False, is_tokenized=True)

    def translate_afresh(self, source: str) -> str:
        check_length(source)
        return self.best(source)

    def _best(self, text: str) -> str:
        return self._baseline.translate(text, "")

    def alternatives(self, text: str) -> Iterator[str]:
        return iter(())
