import pytest

from onlinemt import Profile, train
from onlinemt.phrase_based.model import PhraseModel
from onlinemt.profile import model_folder
from onlinemt.protection.source import ModelTraits, ProtectedSource
from tests import toy

SPANISH = ModelTraits("en", "es")


@pytest.mark.parametrize(
    ("source", "shown", "answer", "expected"),
    [
        ("## **Report** ", "Report", "Informe", "## **Informe** "),
        ("Name\tPrice", "Name\nPrice", "Nombre \n precio", "Nombre\tPrecio"),
        ("It is\n  wrapped.", "It is<br/>wrapped.", "Está <br/> partido.", "Está\n  partido."),
        ("Use $a or $b.", "Use {$a} or {$b}.", "Use {$b} o {$a}.", "Use $b o $a."),
        ("Use $Name.", "Use {$Name}.", "Use {$Nombre}.", "Use $Name."),
        ("%s of %d", "%s of %d", "%d de %s", "%s de %d"),
        ("<b>A</b> <i>b</i>.", "<b>A</b> <i>b</i>.", "<i>B</i> <b>a</b>.", "<i>B</i> <b>a</b>."),
        ("A <b>new</b> law", "A <b>new</b> law", "Una ley </b>nueva<b>", "Una ley <b>nueva</b>"),
        ("A *new* law", "A <em>new</em> law", "Una <em></em> ley", "Una *ley*"),
        ("Save &As", "Save As", "Guardar como", "Gu&ardar como"),
        ("_Open", "Open", "開く", "開く(_O)"),
        ("By Mr\u00a0Li.", "By Mr\u00a0Li.", "Del Sr. Li.", "Del Sr.\u00a0Li."),
        ("Say “no”.", "Say “no”.", 'Diga “no".', "Diga “no”."),
        ("Yes. Is it new?", "Yes. Is it new?", "Sí. Es nueva?", "Sí. ¿Es nueva?"),
        ("NEW LAW %s", "New law %s", "Ley nueva %s", "LEY NUEVA %s"),
    ],
)
def test_what_a_learner_is_shown_and_what_comes_of_its_answer(source, shown, answer, expected):
    protected = ProtectedSource(source, SPANISH)
    assert (protected.text, protected.restore(answer)) == (shown, expected)


@pytest.mark.parametrize(
    ("source", "post_edit", "taught"),
    [
        ("- Open a.txt", "- Abra a.txt", ("Open {a.txt}", "Abra {a.txt}")),
        ("E&xit", "&Salir", ("Exit", "Salir")),
        ("It is -5.", "Es -5.", ("It is 5.", "Es 5.")),
        ("3 billion", "3 000 millones", ("3 billion", "3 mil millones")),
        ("At 3 p.m. now", "A las 15.00 ya", ("At 15:00 now", "A las 15:00 ya")),
        ("Go 30 miles on", "Siga 48 km más", ("Go {3} on", "Siga {3} más")),
        ("See page 12.", "Vea la página 14.", ("See page {9}.", "Vea la página {9}.")),
    ],
)
def test_a_post_edit_is_taught_in_the_same_form(source, post_edit, taught):
    assert ProtectedSource(source, SPANISH).teaching(post_edit) == taught


def test_a_term_may_translate_what_would_be_protected(toy_model):
    profile = Profile(toy_model)
    for term in ("example.com", "example.es"), ("Form 27", "modelo 303"), ("report", "dictamen"):
        profile.apply(profile.study_pair(*term))
    suggestion = profile.translate("The law needs example.com, Form 27 and report.txt.")
    assert all(each in suggestion.text for each in ("example.es", "modelo 303", "report.txt"))
    assert "27" not in suggestion.text and not suggestion.warnings


def test_an_update_does_not_depend_on_how_sources_are_protected_later(toy_model, monkeypatch):
    profile, probe = Profile(toy_model), "The council needs the hoverboard."
    source = "- The a/b/c.txt hoverboard is new."
    profile.learn(profile.translate(source), "- El a/b/c.txt aeropatín está nuevo.")
    expected = profile.translate(probe)
    monkeypatch.setattr(ProtectedSource, "teaching", None)
    assert Profile.from_bytes(toy_model, profile.to_bytes()).translate(probe) == expected


def test_what_was_learned_is_described_without_masks(toy_model):
    profile = Profile(toy_model)
    suggestion = profile.translate("The *law* needs 12 a.txt flumbergs.")
    effect = profile.describe(
        suggestion, profile.study(suggestion, "La *ley* pide 21 a.txt cosas.")
    )
    assert effect.learned and not any("{" in a + b or "<" in a + b for a, b in effect.learned)


WORDS = {"green": "verde", "bill": "factura", "gates": "puertas", "mr": "señor", "a": "una"}
WORDS |= {"it": "ello", "who": "quien", "the WHO": "la OMS", "not": "no", "president": "presidente"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pairs = toy.pairs(300) + 5 * [
        (f"The law needs {a} now.", f"La ley necesita {b} ahora.") for a, b in WORDS.items()
    ]
    pairs += [(a.lower(), b) for a, b in WORDS.items()] * 3
    return train(
        pairs, "en", "es", tmp_path_factory.mktemp("names") / "model", dev=toy.pairs(10, 1)
    )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("green", "verde"),
        ("Mr Green", "Green"),
        ("Bill Gates", "Bill Gates"),
        ("J. R. Green", "J. R. Green"),
        ("Mr President", "presidente"),
        ("budget A", " A"),
        ("IT", "IT"),
        ("the WHO", "OMS"),
        ("the NEW report", "informe NUEVO"),
        ("THE NEW REPORT", "necesita EL INFORME NUEVO ahora"),
    ],
)
def test_capitals_mean_something_to_a_model_of_lower_cased_words(model, words, expected):
    assert expected in model.translate(f"The council needs {words} now.")


def test_a_name_in_a_post_edit_teaches_nothing_about_the_common_word(model):
    profile = Profile(model)
    profile.learn(profile.translate("The law needs Mr Green."), "La ley necesita al Sr. Green.")
    assert "verde" in profile.translate("The law needs green.").text


@pytest.mark.parametrize(
    ("languages", "source", "expected"),
    [
        (("en", "de"), "The law needs the server.", "Server"),
        (("de", "es"), "The law needs the Debate.", "debate"),
    ],
)
def test_only_german_nouns_have_capitals(toy_model_folder, languages, source, expected):
    manifest, arrays = model_folder.read(toy_model_folder)
    manifest.source_language, manifest.target_language = languages
    assert expected in PhraseModel(manifest, arrays).translate(source)
