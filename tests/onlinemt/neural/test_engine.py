import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from onlinemt import InputError, Profile, wrap_engine
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.search import Job

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(not find_spec("transformers"), reason="the extra `neural` is absent"),
]
NAME = "google-t5/t5-small"
ENGINE = f"huggingface:{NAME},beam=4"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return wrap_engine(ENGINE, "en", "fr", tmp_path_factory.mktemp("t5") / "model")


def test_it_gives_scored_candidates(model):
    texts, scores = zip(*model.candidates("The house is small."), strict=True)
    assert texts[0] == "La maison est petite."
    assert len(texts) == 4
    assert list(scores) == sorted(scores, reverse=True)


def test_tags_and_placeholders_come_through(model):
    text = model.translate("Save <b>%(name)s</b> to https://example.org/a_b today.")
    assert text.count("<b>%(name)s</b>") == text.count("https://example.org/a_b") == 1


def test_a_glossarys_term_wins(model):
    profile = Profile(model)
    for pair in ("house", "demeure"), ("the", "la"):
        profile.apply(profile.study_pair(*pair))
    assert profile.translate("The house is small.").text == "La demeure est petite."


def test_a_pair_of_languages_that_it_lacks_is_refused(tmp_path):
    with pytest.raises(InputError, match="not en to es"):
        wrap_engine(ENGINE, "en", "es", tmp_path / "model")


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("Warning! This cannot be undone. Are you sure?", ["Avertissement", "annulé", "sûr"]),
        ("The symphony is by Dvořák.", [" Dvořák."]),
        ("Stop the test if x < 5.", ["si x < 5."]),
        ("Take <b>5</b> mg", ["Prenez <b>5</b> mg"]),
        ("The area is 10² m² 😀", ["10² m² 😀"]),
        ("It is small.\n\nIt is red.", ["petit", ".\n\n", "rouge"]),
        ("<b>%s</b> 12", ["<b>%s</b> 12"]),
    ],
)
def test_nothing_is_dropped(model, source, kept):
    text = model.translate(source)
    assert [part for part in kept if part not in text] == [], text


def test_a_sentence_too_long_for_the_model_is_translated_to_its_end(model, monkeypatch):
    monkeypatch.setattr("onlinemt.neural.engine.MOST_SUBWORDS", 8)
    source = ", ".join(f"house {number} is small" for number in range(200, 210))
    assert len(model.engine.sentences(source)) >= 10
    assert re.findall(r"\d+", model.translate(source)) == re.findall(r"\d+", source)


def test_post_edits_pair_by_sentence_if_the_counts_agree(model):
    source = "Open <b>it</b>. Close %s."
    found = [
        [(pair.source.text, pair.text) for pair in model.engine.pairs(source, post_edit)]
        for post_edit in ("Ouvrez <b>ça</b>. Fermez %s.", "Ouvrez <b>ça</b> et fermez %s.", " ")
    ]
    assert found == [
        [("Open 71 it 72.", "Ouvrez 71 ça 72."), ("Close 71.", "Fermez 71.")],
        [("Open 71 it 72. Close 73.", "Ouvrez 71 ça 72 et fermez 73.")],
        [],
    ]


def test_a_hook_can_write_what_t5_lacks_and_leaves_the_baseline_ready(model, monkeypatch):
    engine, source, post_edit = model.engine, "To the open heart", "À cœur `ouvert, naïf Ä Ö"
    (pair,) = engine.pairs(source, post_edit)

    def dictate(step):
        step.logits[:, pair.target[min(step.position, len(pair.target) - 1)]] += 100

    assert engine.translate(source, 1, lambda sentence: dictate)[0].text == post_edit
    alone = HuggingFace(f"{NAME},beam=4", "en", "fr").translate(source, 4)
    monkeypatch.setattr("onlinemt.neural.search.BeamSearch._search", None)
    assert engine.translate(source, 4) == alone


def test_threads_change_no_result(model):
    sources = [f"There are {n} houses. They are small." for n in range(4)]
    engine = HuggingFace(
        f"{NAME},beam=4,threads=3,prefix=translate English to French: ", "en", "fr"
    )
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(engine.translate, sources, [4] * 4))
    assert found == [model.engine.translate(source, 4) for source in sources]


def test_the_default_search_leaves_out_only_the_unlikely_candidates(model):
    pruned = HuggingFace(NAME, "en", "fr").translate("The house is small.", 4)
    assert 0 < len(pruned) < 4
    assert pruned == model.engine.translate("The house is small.", 4)[: len(pruned)]


def test_batches_on_several_cores_change_no_result(monkeypatch):
    monkeypatch.setattr("onlinemt.neural.search.CORES", 3)
    monkeypatch.setattr("onlinemt.neural.search.FEWEST_TOKENS", 1)
    sources = [f"There are {n} {'old ' * n}houses." for n in range(5)]
    together = HuggingFace(NAME, "en", "fr").translate_together([(s, None) for s in sources], 4)
    engine = HuggingFace(NAME, "en", "fr")
    assert together == [engine.translate(source, 4) for source in sources]


def test_a_converted_model_starts_without_pytorch(model):
    program = (
        "import sys; from onlinemt.neural.engine import HuggingFace;"
        f"HuggingFace({NAME!r}, 'en', 'fr').translate('Yes.', 1);"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize("settings", [",beam=0", ",beam=100", ",device=tpu", ",size=2", ","])
def test_a_bad_argument_is_refused_with_the_usage(settings):
    with pytest.raises(InputError, match="Write the engine as huggingface:MODEL"):
        HuggingFace(NAME + settings, "en", "fr")


def test_a_translation_goes_on_past_its_113th_token(model):
    source = (
        "The authorities of each Member State shall send to the Commission, before the end of "
        "every year, a report on the inspections which they have carried out in ports, airports "
        "and warehouses, on the samples which their laboratories have examined, on the penalties "
        "which their courts have imposed on importers and carriers, on the complaints which they "
        "have received from consumers and their associations, and on the measures which they "
        "intend to take in order to protect the health of animals and the quality of drinking "
        "water in Portugal."
    )
    (sentence,) = model.engine.sentences(source)
    ((best, *_),) = model.engine.search([Job(sentence.tokens)])
    assert model.engine.vocabulary.decode(best.tokens).endswith("Portugal.")
    assert len(best.tokens) > 120
