from itertools import count
from types import SimpleNamespace

import pytest

from onlinemt import Profile
from tests import toy

THINGS = {
    **{"disk": "disco", "paper": "papel", "book": "libro", "engine": "motor", "filter": "filtro"},
    **{"plan": "plano", "bench": "banco", "clock": "reloj", "ship": "barco", "pipe": "tubo"},
    **{"file": "archivo", "garden": "jardín", "bridge": "puente", "letter": "escrito"},
}
WORDS = THINGS | {
    **{"the": "el", "and": "y", "today": "hoy", "quickly": "deprisa", "please": "amablemente"},
    **{"open": "abra", "close": "cierre", "check": "compruebe", "move": "mueva", "not": "no"},
}


def word_for_word(source):
    return " ".join(WORDS.get(word, word) for word in source.split())


class Team:
    """People at work on one profile."""

    def __init__(self, model):
        self.profile, self._numbers = Profile(model), count()

    def sees(self, name, source):
        return self.profile.translate(source, translator=name).text

    def edits(self, name, source, change=str):
        """Post-edit a source's right translation by `change`, and return the history's entry."""
        suggestion, number = self.profile.translate(source, translator=name), next(self._numbers)
        text = change(word_for_word(source))
        lesson = self.profile.study(suggestion, text, name, number, float(number))
        self.profile.apply(lesson)
        return lesson.entry

    def works(self, *names):
        for name, thing, other in zip(names * 5, THINGS, [*THINGS][1:6], strict=False):
            self.edits(name, f"please check the {thing} and move the {other} today")

    def makes_reviewer(self, name, role="reviewer"):
        self.profile.apply(self.profile.study_role(name, role))

    def reviews(self, entry, is_accepted):
        self.profile.apply(self.profile.study_review(entry.id, is_accepted, "rita", 1e6))

    @property
    def doubts(self):
        return [(each.entry.translator, each.reason) for each in self.profile.doubted()]


@pytest.fixture(scope="session")
def dictionary_model(tmp_path_factory):
    engine = SimpleNamespace(translate=word_for_word)
    return toy.model_of(engine, tmp_path_factory.mktemp("dictionary"))


@pytest.fixture
def newcomers(dictionary_model):
    return lambda model=dictionary_model: Team(model)


@pytest.fixture
def team(newcomers):
    team = newcomers()
    team.works("ana", "bo")
    return team
