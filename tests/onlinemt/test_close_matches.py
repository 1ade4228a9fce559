"""The source outranks a close match: first on written-out translations, then on real models."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cases import read_cases
from benchmarks.meaning import read_pairs
from onlinemt import Profile, wrap_engine
from onlinemt.memory.history import History, HistoryEntry
from onlinemt.profile.close_matches import Baselines, SourceGuard
from onlinemt.text.differences import differences, merged, passage
from tests.chat_servers import scripted_server, translated


def entry(source, baseline, post_edit):
    return HistoryEntry(source, post_edit, suggestion=baseline)


def mended(source, baseline, translation, match, *others, similarity=0.8):
    baselines = Baselines(lambda: baseline, lambda each: each.suggestion)
    similarities = np.array([similarity, *(0 for _ in others)])
    guard = SourceGuard(source, ("en", "fr"), History([match, *others]), similarities, baselines)
    return guard.mended(translation)


VALVE = entry("Open the valve now.", "Ouvrez la soupape maintenant.", "Ouvrez la vanne maintenant.")
RISK = entry("The risk is high here.", "Le risque est élevé ici.", "Le danger est majoré ici.")
MAY = entry("You may leave now.", "Vous pouvez partir.", "Vous pouvez sortir.")
FAILED = entry("Upload failed", "Le téléchargement a échoué", "Échec du téléversement")
OLD = entry(
    "Delete the old files.", "Supprimez les anciens fichiers.", "Ôtez les anciens fichiers."
)
AGE = entry("The age is sixteen.", "L'âge est de 16 ans.", "L'âge est de seize ans.")


@pytest.mark.parametrize(
    "match, source, baseline, expected",
    [
        (
            VALVE,
            "Close the valve now.",
            "Fermez la soupape maintenant.",
            "Fermez la vanne maintenant.",
        ),
        (RISK, "The risk is low here.", "Le risque est faible ici.", "Le danger est faible ici."),
        (MAY, "You must leave now.", "Vous devez partir.", "Vous devez sortir."),
        (FAILED, "Upload finished", "Téléchargement fini", "Téléchargement fini"),
        (OLD, "Delete the files.", "Supprimez les fichiers.", "Ôtez les fichiers."),
        (
            RISK,
            "The risk is very high here.",
            "Le risque est très élevé ici.",
            "Le danger est très élevé ici.",
        ),
        (AGE, "The age is eighteen.", "L'âge est de 18 ans.", "L'âge est de 18 ans."),
    ],
)
def test_a_copied_post_edit_gets_the_baselines_words_for_what_changed(
    match, source, baseline, expected
):
    assert mended(source, baseline, match.post_edit, match) == expected


def test_the_old_word_may_not_stay_beside_the_new_one():
    texts = "Fermez la soupape maintenant.", "Ouvrez fermez la vanne maintenant."
    assert mended("Close the valve now.", *texts, VALVE) == "Fermez la vanne maintenant."


@pytest.mark.parametrize(
    "word, others",
    [("Fermez", []), ("Ferme", []), ("Obturez", [entry("Close it.", "", "Obturez-le.")])],
)
def test_a_translation_of_the_new_word_is_left_alone(word, others):
    text = f"{word} la vanne maintenant."
    assert (
        mended("Close the valve now.", "Fermez la soupape maintenant.", text, VALVE, *others)
        == text
    )


def test_post_edits_can_show_that_two_source_words_share_a_translation():
    texts = "Unlock the valve now.", "Débloquez la soupape maintenant.", VALVE.post_edit
    assert mended(*texts, VALVE, entry("Unlock it.", "", "Ouvrez-le.")) == VALVE.post_edit
    both = entry("Open or unlock it.", "", "Ouvrez-le ou libérez-le.")
    assert mended(*texts, VALVE, both) == "Débloquez la vanne maintenant."


def test_a_short_source_does_not_get_the_post_edit_of_another():
    taught = entry("Enable", "Permettre", "Activer")
    assert mended("Disable", "Désactiver", "Activer", taught, similarity=0) == "Désactiver"


@pytest.mark.parametrize(
    "code, others, is_restored",
    [
        ("AB12345", [], True),
        ("FIFO", [], True),
        ("10mg", [], False),
        ("FIFO", [entry("FIFO order", "Ordre FIFO", "Ordre PEPS")], False),
    ],
)
def test_a_code_is_put_back_unless_people_translate_it(code, others, is_restored):
    texts = f"Use {code} for it.", f"Utilisez {code} pour cela.", "Prenez PEPS pour ceci."
    expected = f"Utilisez {code} pour ceci." if is_restored else texts[2]
    assert mended(*texts, VALVE, *others, similarity=0) == expected


TEXTS = st.lists(st.sampled_from(["a", "la", "l'eau", "vanne", "12", ",", "%s"]), max_size=8).map(
    " ".join
)


@given(TEXTS, TEXTS)
def test_making_all_the_edits_gives_the_new_text(old, new):
    old, new = passage(old), passage(new)
    assert merged(old, old, new, differences(new, old)) == new.text


def test_a_prompted_model_is_asked_for_its_baseline_only_after_a_fault(tmp_path):
    with scripted_server() as server:
        profile = Profile(wrap_engine(f"openai:{server.url},model=m", "en", "fr", tmp_path / "m"))
        profile.apply(profile.study_pair(VALVE.source, VALVE.post_edit))
        server.calls.clear()
        server.script = [translated("Fermez la vanne maintenant.")]
        assert profile.translate("Close the valve now.").text == "Fermez la vanne maintenant."
        assert len(server.calls) == 1
        server.script = [translated("Ouvrez la vanne maintenant !"), translated("Lavez la vanne.")]
        assert profile.translate("Wash the valve now.").text.startswith("Lavez la vanne")


@pytest.mark.parametrize("name", ["development", "test"])
@pytest.mark.parametrize("language", ["fr", "es"])
def test_the_benchmark_tells_the_two_senses_of_each_pair_apart(name, language):
    for pair in read_pairs(name, language):
        assert pair.has_right_sense(pair.asked.post_edit), pair
        assert not pair.has_right_sense(pair.taught.post_edit), pair


def test_the_cases_of_meaning_hold_on_t5(shared, tmp_path):
    pytest.importorskip("transformers", reason="the extra `neural` is absent")
    model = wrap_engine("huggingface:google-t5/t5-small", "en", "fr", tmp_path / "model")
    cases = read_cases(shared / "cases/meaning.jsonl")
    assert {case.model for case in cases} == {"t5-en-fr"}
    shown = [(case, case.suggestion(model)) for case in cases]
    assert [text for case, text in shown if any(case.faults(text))] == []
