import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt import Profile
from onlinemt.checks import MOST_MESSAGES, Checker
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.text.languages import language_data, languages_with_data
from onlinemt.text.negation import negating

LANGUAGES = [language for language in languages_with_data() if language_data(language).negations]
# "The door is open", and then "The door is not open".
DOORS = {
    "ca": ("La porta és oberta.", "La porta no és oberta."),
    "da": ("Døren er åben.", "Døren er ikke åben."),
    "de": ("Die Tür ist offen.", "Die Tür ist nicht offen."),
    "en": ("The door is open.", "The door isn’t open."),
    "es": ("La puerta está abierta.", "La puerta no está abierta."),
    "fr": ("La porte est ouverte.", "La porte n'est pas ouverte."),
    "it": ("La porta è aperta.", "La porta non è aperta."),
    "nl": ("De deur is open.", "De deur is niet open."),
    "pl": ("Drzwi są otwarte.", "Drzwi nie są otwarte."),
    "pt": ("A porta está aberta.", "A porta não está aberta."),
    "ro": ("Ușa este deschisă.", "Ușa nu este deschisă."),
    "ru": ("Дверь открыта.", "Дверь не открыта."),
    "sv": ("Dörren är öppen.", "Dörren är inte öppen."),
    "uk": ("Двері відчинені.", "Двері не відчинені."),
    "zh": ("门开着。", "门没有开。"),
}


def failed(source, translation, languages=("en", "es")):
    return [failure.check for failure in Checker(source, *languages)(translation)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_finds_a_lost_and_an_added_negation(language):
    data = language_data(language)
    assert all((data.negations, data.idioms, data.implicit))
    for languages in ("en", language), (language, "en"):
        (source, negated_source), (plain, negated) = map(DOORS.get, languages)
        assert failed(source, plain, languages) == failed(negated_source, negated, languages) == []
        assert failed(source, negated, languages) == ["negation"]
        assert failed(negated_source, plain, languages) == ["negation"]


@pytest.mark.parametrize("languages", [("en", "fi"), ("fi", "en"), ("en", "tlh")])
def test_a_language_without_a_list_raises_no_alarm(languages):
    assert failed("Do not open.", "Älä avaa.", languages) == []
    assert failed("Älä avaa.", "Do not open.", languages) == []
    assert not negating(["ei"], "fi")


def test_a_region_has_its_languages_words():
    assert failed("Do not open.", "Abra.", ("en_GB", "pt-BR")) == ["negation"]


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("We disagree.", "No estamos de acuerdo."),
        ("We disagree.", "Discrepamos."),
        ("The upload failed.", "No se pudo subir."),
        ("That is not possible.", "Eso es imposible."),
        ("She told nobody.", "No se lo dijo nunca a nadie."),
        ("It is not only cheap.", "Además de barato."),
        ("However, we agree.", "Sin embargo, estamos de acuerdo."),
        ("See Decision No 12.", "Véase la Decisión 12."),
        ("Use `not x` or --no-cache.", "Use `not x` o --no-cache."),
        ("It costs 1,200.50 euros.", "Cuesta 1.200,50 euros."),
        ("They owe 3 billion.", "Deben 3 000 millones."),
        ("Wait 2 days.", "Espere dos días."),
        ("Wait two days.", "Espere 2 días."),
        ("Copy {a} to {b}.", "En {b}, copie {a}."),
        ("", ""),
    ],
)
def test_a_right_translation_passes(source, translation):
    assert failed(source, translation) == []


@pytest.mark.parametrize(
    ("source", "translation", "check"),
    [
        ("We disagree.", "Estamos de acuerdo.", "negation"),
        ("Serve without ice.", "Sirva con hielo.", "negation"),
        ("DO NOT OPEN", "ABRIR", "negation"),
        ("Do not run and do not shout.", "No corra y grite.", "negation"),
        ("Only staff may enter.", "Solo el personal no puede entrar.", "negation"),
        ("Store at -20 °C.", "Conservar a 20 °C.", "numbers"),
        ("It is 30 miles away.", "Está a 30 kilómetros.", "numbers"),
        ("They owe 40 billion.", "Deben 40 millones.", "numbers"),
        ("Take <b>5</b> mg.", "Tome <b>715</b> mg.", "numbers"),
        ("Take 5 mg.", "Tome 5 mg 3 veces.", "numbers"),
        ("Open report.txt now.", "Abra informe.txt ahora.", "protected-text"),
        ("%s of %s", "%s de", "protected-text"),
        ("Delete %s?", "¿Borrar %s %s?", "protected-text"),
        ("Welcome!", "¡Hola, {name}!", "protected-text"),
        ("A <b>new</b> law", "Una ley <b>nueva", "protected-text"),
    ],
)
def test_a_wrong_translation_fails_one_check(source, translation, check):
    assert failed(source, translation) == [check]


PIECES = ["not", "no", "door", "-3", "4.5", "1,200", "%s", "{n}", "<b>", "</b>", "*", "`a`", "\n"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map(" ".join))
def test_a_copy_keeps_everything(text):
    assert failed(text, text, ("en", "en")) == []


def test_the_messages_are_few_and_short_however_much_is_wrong():
    source = " ".join(f"{n} {{{'x' * 150}{n}}}" for n in range(200))[:MAX_SEGMENT_CHARACTERS]
    failures = list(Checker(source, "en", "es")("Nada"))
    assert MOST_MESSAGES < len(failures) <= 3 * MOST_MESSAGES
    assert max(len(failure.message) for failure in failures) < 100


def messages(model, source, translation, *edits):
    profile = Profile(model)
    for edit in edits:
        profile.apply(profile.study_term(*edit))
    return [failure.message for failure in profile.checker(source)(translation)]


def test_a_term_must_be_there_and_a_forbidden_wording_must_not(toy_model):
    edits = ("add", "driver", "controlador"), ("forbid", "file", "fichero"), ("forbid", "", "vale")
    source = "Two drivers need the file."
    assert messages(toy_model, source, "Dos controladores necesitan el archivo.", *edits) == []
    assert messages(toy_model, source, "Vale, dos pilotos necesitan el fichero.", *edits) == [
        "The term “drivers” should be “controladores”.",
        "“fichero” is forbidden for “file”.",
        "“vale” is forbidden.",
    ]


@pytest.mark.parametrize(
    ("source", "target"), [("Form 27", "modelo 303"), ("decaf", "sin cafeína"), ("a.out", "b.out")]
)
def test_a_term_may_change_what_other_checks_keep(toy_model, source, target):
    texts = f"Use {source} here.", f"Use {target} aquí."
    assert messages(toy_model, *texts)
    assert messages(toy_model, *texts, ("add", source, target)) == []


def test_an_invented_address_fails():
    assert failed("See the site.", "Vea https://example.org/a.", ("en", "es")) == ["protected-text"]
