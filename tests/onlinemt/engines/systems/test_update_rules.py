"""A user's update rule on our decoder."""

import numpy as np
import pytest

from onlinemt import EngineError, InputError, Profile, bleumix, wrap_engine
from onlinemt.examples import Perceptron
from onlinemt.phrase_based.learning.weights import passive_aggressive
from onlinemt.systems import ScoredList, SystemSpec, UpdateStep
from tests import toy

MODULE = "tests.onlinemt.engines.systems.test_update_rules"
PAIRS = [(source, target.replace("ley", "norma")) for source, target in toy.document(0, 30)]


class Ours:
    def __init__(self, c, constraints):
        self.settings = c, constraints

    def update(self, nbest):
        features, _, scores, qualities, shown = nbest
        return passive_aggressive(features, scores, qualities, shown, *self.settings)


class Slowing:
    """Each feature's steps get shorter, so it has a state of its own."""

    def __init__(self):
        self.steps = {}

    def update(self, nbest):
        change = Perceptron(1).update(nbest).change
        steps = np.array([self.steps.get(key, 1) for key in nbest.keys.tolist()])
        return UpdateStep(change / steps, note=nbest.keys[change != 0])

    def apply(self, note):
        for key in note:
            self.steps[key] = self.steps.get(key, 1) + 1


class Wrong:
    def __init__(self, how):
        self.how = how

    def update(self, nbest):
        zeros = np.zeros(len(nbest.keys))
        steps = {"type": zeros, "size": UpdateStep(zeros[1:]), "nan": UpdateStep(zeros + np.nan)}
        return steps[self.how]


def play(profile, pairs=PAIRS):
    lessons = [profile.learn(profile.translate(source), target) for source, target in pairs]
    return [(each.entry.suggestion, each.loss, each.update.data) for each in lessons]


@pytest.mark.parametrize(
    ("mode", "options"), [("weights", "c=0.2,constraints=1"), ("full", "c=0.02,constraints=3")]
)
def test_a_rule_is_given_all_that_ours_is(toy_model, mode, options):
    model = SystemSpec(f"{MODULE}:Ours,{options}").load(toy_model)
    ours = play(Profile(toy_model, mode))
    assert play(Profile(model, mode)) == ours
    assert any(loss for _, loss, _ in ours)
    assert toy_model.make_rule is None and model.fingerprint != toy_model.fingerprint


def test_the_perceptron_moves_towards_the_best_entry_only_after_a_mistake():
    nbest = ScoredList(np.eye(3), np.arange(3), np.zeros(3), np.array([1.0, 5.0, 5.0]), 0)
    assert Perceptron(0.5).update(nbest).change.tolist() == [-0.5, 0.5, 0]
    assert not Perceptron(0.5).update(nbest._replace(shown=2)).change.any()


def test_the_perceptron_learns_to_prefer_a_listed_translation(toy_model):
    model = SystemSpec("onlinemt.examples:Perceptron,rate=2").load(toy_model)
    profile, source = Profile(model, "weights"), PAIRS[0][0]
    wanted = next(each for each in model.alternatives(source) if each != model.translate(source))
    play(profile, [(source, wanted)] * 10)
    assert bleumix(profile.translate(source).text, wanted) == pytest.approx(100)


def test_a_rules_own_state_survives_storing(toy_model):
    model = SystemSpec(f"{MODULE}:Slowing").load(toy_model)
    profile = Profile(model)
    play(profile, PAIRS[:15])
    copy = Profile.from_bytes(model, profile.to_bytes())
    assert play(copy, PAIRS[15:]) == play(profile, PAIRS[15:])
    assert max(copy._learner.weights.rule._object.steps.values()) > 2


@pytest.mark.parametrize("how", ["type", "size", "nan", "absent"])
def test_a_wrong_step_changes_nothing(toy_model, how):
    profile = Profile(SystemSpec(f"{MODULE}:Wrong,how={how}").load(toy_model))
    with pytest.raises(EngineError, match=r"Wrong\.update failed"):
        play(profile)
    assert profile.segments == 0


def test_a_model_that_would_ignore_the_rule_is_refused(tmp_path):
    chat = wrap_engine("openai:http://127.0.0.1:1,model=m", "en", "es", tmp_path / "model")
    with pytest.raises(InputError, match="N-best lists"):
        SystemSpec("onlinemt.examples:Perceptron").load(chat)
