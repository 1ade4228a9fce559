"""Terms in languages with cases, clitics, a dotless i or no spaces, and in long texts."""

import random

import pytest

from onlinemt import Profile, train
from onlinemt.memory.history import HistoryEntry
from onlinemt.terms.term import violated
from onlinemt.terms.termbase import Termbase
from onlinemt.text.morphology import Morphology, morphology_of
from onlinemt.text.tokens import tokenize


def matches(term, source, language):
    target = "Valve" if term[0].isupper() else "valve"  # Two capitals ask for none in a source.
    return Termbase.of([HistoryEntry(term, target)], language, "en").look_up(tokenize(source))


@pytest.mark.parametrize(
    ("language", "term", "source", "found"),
    [
        ("ru", "задвижка", "Закрыть задвижку", "задвижку"),
        ("ru", "задвижка", "Список задвижек", "задвижек"),
        ("ru", "обратный клапан", "С обратными клапанами", "обратными клапанами"),
        ("ru", "удаление", "Файл удален", None),
        ("uk", "засувка", "Закрити засувку", "засувку"),
        ("pl", "zawór", "Bez zaworów", "zaworów"),
        ("ar", "مضخة", "أغلق المضخات", "المضخات"),
        ("ar", "صمام أمان", "بصِمَامِ الأمان", "بصِمَامِ الأمان"),
        ("tr", "iletişim", "İletişim sil", "İletişim"),
        ("tr", "ışık", "Işığı aç", "Işığı"),
        ("tr", "Işık", "bir ışık", "ışık"),
        ("tr", "sınır", "sinir", None),
        ("th", "ตา", "ตาของเขา", "ตา"),
        ("th", "ตา", "ตามเขา", None),
        ("zh", "用户", "用户名", "用户"),
    ],
)
def test_a_term_is_found_in_its_forms_and_not_in_other_words(language, term, source, found):
    assert [match.source for match in matches(term, source, language)] == [found] * bool(found)


@pytest.mark.parametrize(
    ("language", "target", "translation"),
    [
        ("ar", "صمام", "أغلق الصمام"),
        ("tr", "kapı", "KAPI"),
        ("tr", "iletişim", "İletişimi kes"),
        ("zh", "阀门", "见https://a.org/b的阀门"),
    ],
)
def test_a_translation_has_a_term_in_any_form(language, target, translation):
    found = Termbase.of([HistoryEntry("valve", target)], "en", language).look_up(tokenize("valve"))
    assert violated(found, "x") and not violated(found, translation)


def test_turkish_gets_its_own_capitals(tmp_path):
    pairs = [("the permit", "bu izin"), ("Lamp", "Işık"), ("Cancel", "İptal"), ("the", "bu")]
    profile = Profile(train(pairs * 5, "en", "tr", tmp_path / "model"))
    profile.apply(profile.study_pair("contact", "iletişim"))
    sources = "Permit", "Contact", "Lamp", "the lamp", "the cancel", "CANCEL THE PERMIT"
    expected = ["İzin", "İletişim", "Işık", "bu ışık", "bu iptal", "İPTAL BU İZİN"]
    assert [profile.translate(source).text for source in sources] == expected


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("es", "luz luces bolso bolsa bolsos de ."),
        ("de", "ventil ventile ventilen sicherheitsventil das"),
        ("ar", "صمام الصمام صمامات مضخة"),
    ],
)
def test_a_long_text_is_searched_as_a_short_one_is(language, words):
    morphology, rng = morphology_of(language), random.Random(0)
    text = rng.choices(words.split(), k=200)
    for wanted in (rng.choices(words.split(), k=rng.randint(1, 2)) for _ in range(20)):
        for is_form in morphology.is_inflection, morphology.is_same_noun:
            windows = (text[k : k + len(wanted)] for k in range(len(text)))
            expected = [k for k, w in enumerate(windows) if [*morphology.find(wanted, w, is_form)]]
            assert list(morphology.find(wanted, text, is_form)) == expected


def test_each_term_does_not_read_a_long_text_again(monkeypatch):
    rng, compared = random.Random(0), []
    words = ["".join(rng.choices("bcdfglmnprt", k=8)) for _ in range(500)]
    termbase = Termbase.of([HistoryEntry(word, word + "o") for word in words], "en", "es")
    for name in "is_content", "_is_compound_of":
        real = getattr(Morphology, name)
        monkeypatch.setattr(Morphology, name, lambda *a, f=real: compared.append(a) or f(*a))
    found = termbase.look_up(tokenize(" ".join(words)))
    assert len(violated(found, "o ".join(words))) == 1
    assert len(compared) < 10 * len(words)
