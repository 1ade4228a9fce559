"""The learner of mode `static`, which learns nothing."""

from onlinemt.learner import Context, Learner, LearnerConfig, Translation
from onlinemt.model import Model
from onlinemt.modes import Mode


class StaticLearner(Learner):
    def __init__(self, config: LearnerConfig) -> None:
        self._model = config.model

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return mode is Mode.STATIC

    def translate(self, source: str, context: Context) -> Translation:
        return Translation(self._model.best(source))

    def state(self) -> object:
        return ()
