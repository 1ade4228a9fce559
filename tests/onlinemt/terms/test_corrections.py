import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.memory.history import Correction, HistoryEntry
from onlinemt.terms.corrections import find_corrections
from onlinemt.terms.edits import Link, link_alike
from onlinemt.terms.termbase import Termbase
from onlinemt.text.morphology import folded
from onlinemt.text.tokens import tokenize

LEXICON = """council:consejo opens:abre opens:inaugura new:nuevo new:nueva file:archivo hard:duro
drive:conducir printer:impresora missing:falta app:aplicación app:móvil today:hoy cable:cable
usb:usb file:fichero session:sesión closed:cerrada action:actuación old:vieja""".split()  # noqa: SIM905


def align(source, target, wanted):
    return [
        Link(i, j)
        for i, word in enumerate(folded(source))
        for j, translation in enumerate(folded(target))
        if f"{word}:{translation}" in LEXICON
    ]


def found(source, shown, post_edit, history=(), aligner=align):
    texts = map(tokenize, (source, shown, post_edit))
    return find_corrections(
        *texts, Termbase.of(history, "en", "es"), aligner, lambda _: history[::-1]
    )


def corrections(*arguments, **options):
    return {each.source: each.target for each in found(*arguments, **options) if each.is_certain}


def edited(source, shown, post_edit, *pairs):
    made = tuple(Correction(*pair, False) for pair in pairs)
    return HistoryEntry(source, post_edit, suggestion=shown, corrections=made)


SOURCE, SHOWN = "The council opens the new file.", "El consejo abre el nuevo archivo."


@pytest.mark.parametrize(
    ("post_edit", "expected"),
    [
        ("El consejo abre la nueva red.", {"file": "red"}),
        ("El consejo abre la nueva hoja de ruta.", {"file": "hoja de ruta"}),
        ("El consejo abre el nuevo archivo adjunto.", {"file": "archivo adjunto"}),
        ("La Junta abre la nueva ficha.", {"council": "Junta", "file": "ficha"}),
        ("Junta abre el nuevo archivo.", {"council": "junta"}),
        ("El comité inaugura el nuevo archivo.", {"council": "comité"}),
        ("El consejo abre la nueva archiva.", {"file": "archiva"}),
        ("El consejo abre la nueva archivo.", {}),
        ("El consejo estrena el nuevo archivo.", {"opens": "estrena"}),
        ("El consejo inaugura el nuevo archivo.", {}),  # A verb that the model knows.
        ("Un consejo abre los nuevos archivos", {}),
        ("El consejo abre el archivo.", {}),
        ("", {}),
    ],
)
def test_which_terms_a_post_edit_corrects(post_edit, expected):
    assert corrections(SOURCE, SHOWN, post_edit) == expected


@pytest.mark.parametrize(
    ("source", "shown", "post_edit", "expected"),
    [
        ("a hard drive", "un duro conducir", "un disco duro", {"drive": "disco"}),
        ("an app today", "una aplicación móvil hoy", "una aplicación hoy", {"app": "aplicación"}),
        ("the USB-C cable", "el cable USB-C", "el cable Tipo-C", {"USB-C": "Tipo-C"}),
        ("the USB-3 cable", "el cable USB-3", "el cable plano", {}),
        ("The printer is missing.", "La impresora falta.", "La impresora no está lista.", {}),
    ],
)
def test_a_term_is_learned_whole_or_not_at_all(source, shown, post_edit, expected):
    assert corrections(source, shown, post_edit) == expected


def test_a_change_to_part_of_a_known_term_rewords_all_of_it():
    texts = "the cover sheet", "la hoja inicial", "la hoja de portada"
    taught = (Correction("cover sheet", "hoja inicial"),)
    history = [HistoryEntry("A cover sheet", "Hoja inicial", suggestion="", corrections=taught)]
    assert corrections(*texts, history) == {"cover sheet": "hoja de portada"}


def test_without_a_model_copies_and_cognates_are_linked():
    texts = "the chatbot and the report", "el chatbot y el reporte", "el asistente y el informe"
    found = corrections(*texts, aligner=link_alike)
    assert found.items() >= {("chatbot", "asistente"), ("report", "informe")}


@pytest.mark.parametrize(
    ("source", "shown", "post_edit", "wording"),
    [
        ("The gasket leaks.", "La gasket leaks.", "La junta gotea.", "junta"),
        ("The gasket leaks.", "La gasket leaks.", "La junta pierde aceite.", "junta"),
        ("The gasket broke.", "La gasket broke.", "La junta tórica se rompió.", "junta tórica"),
        ("The gasket leaks.", "La gasket leaks.", "La junta de goma gotea.", "junta de goma"),
        ("Swap the worn gasket.", "Swap la worn gasket.", "Cambie la junta gastada.", "junta"),
        ("The old gasket leaks.", "La vieja gasket leaks.", "La vieja junta gotea.", "junta"),
        ("Oil the gasket daily.", "La Oil gasket daily.", "Engrase la junta a diario.", "junta"),
    ],
)
def test_a_noun_is_told_from_the_words_changed_beside_it(source, shown, post_edit, wording):
    assert {each.source: each.target for each in found(source, shown, post_edit)}[
        "gasket"
    ] == wording


@pytest.mark.parametrize(
    "texts",
    [
        (
            "They meet in closed session.",
            "Se reúnen en sesión cerrada.",
            "Se reúnen a puerta cerrada.",
        ),
        ("It is time for action.", "Es hora de actuación.", "Es hora de pasar a la actuación."),
        ("The report is the cause.", "El reporte es la causa.", "El reporte viene de la causa."),
        ("It is unnecessary.", "Es unnecessary.", "No es necesario."),
        ("It is unnecessary.", "No es unnecessary.", "No es necesario."),
        ("Order IC758CSW today.", "Pida IC758CW hoy.", "Pida IC758CSW hoy."),
        ("Continue with the file.", "Continúe con el archivo.", "Siga con el archivo."),
    ],
)
def test_a_recast_phrase_a_code_and_a_command_are_no_terms(texts):
    assert corrections(*texts) == {}


AMONG_OTHERS = SOURCE, SHOWN, "El comité abre el nuevo legajo."
LEFT_ALONE = edited("A file.", "Un archivo.", "Un archivo.")


@pytest.mark.parametrize(
    ("history", "is_term"),
    [
        ([], True),
        ([LEFT_ALONE], False),
        ([edited("A profile.", "Un perfil.", "Un perfil.")], True),
        ([LEFT_ALONE, *[edited("A file.", "Un legajo.", "Un legajo.")] * 3], True),
        (
            [LEFT_ALONE] * 7 + [edited("A file.", "Un archivo.", "Un legajo.", ("file", "legajo"))],
            True,
        ),
    ],
)
def test_the_times_that_a_word_was_left_alone_are_evidence(history, is_term):
    assert ("file" in corrections(*AMONG_OTHERS, history)) == is_term


def test_a_noun_that_is_corrected_alone_is_a_term_whatever_came_before():
    texts = SOURCE, SHOWN, "El consejo abre el nuevo legajo."
    assert corrections(*texts, [LEFT_ALONE] * 8) == {"file": "legajo"}


def test_a_doubtful_wording_is_a_term_only_for_those_who_change_few_words():
    texts = SOURCE, SHOWN, "El comité abre el nuevo legajos sueltos."
    assert "file" in corrections(*texts, [edited("Yes.", "Sí.", "Sí.")])
    assert "file" not in corrections(*texts, [edited("Yes.", "Sí.", "a b c d e f g h i")])


@pytest.mark.parametrize("marks", ["", "**", "''", '""', "‘’", "«»", "「」"])
def test_a_word_that_stays_untranslated_is_a_term_unless_it_is_quoted(marks):
    words = ("The", "file"), ("El", "archivo"), ("El", "file")
    texts = (f"{article} {marks[:1]}{noun}{marks[1:]}." for article, noun in words)
    assert corrections(*texts) == ({} if marks else {"file": "file"})


def test_a_segment_that_is_left_untranslated_does_not_overrule_earlier_ones():
    texts = "file", "archivo", "file"
    assert corrections(*texts) == {"file": "file"}
    assert corrections(*texts, [edited("A file.", "Un archivo.", "Un archivo.")]) == {}


def test_no_correction_of_a_given_term_is_a_term():
    texts = SOURCE, SHOWN, "El consejo abre el nuevo archibo."
    assert corrections(*texts, [HistoryEntry("file", "archivo")]) == {}


def texts_of(words):
    return (
        st.lists(st.sampled_from(words.split()), max_size=7)
        .map("".join)
        .map(lambda text: text.replace("_", " "))
    )


TARGETS = texts_of("el_ la_ de_ no_ se_ archivo_ Archivos_ nuevo_ junta_ file_ - ._ 3_ <b>")


@given(texts_of("the_ of_ not_ new_ file_ Files_ opens_ IT_ - ._ 3_ <b>"), TARGETS, TARGETS)
def test_a_correction_is_made_of_its_segments_own_words(source, shown, post_edit):
    for each in found(source, shown, post_edit):
        assert each.source.lower() in source.lower()
        assert each.target.lower() in post_edit.lower()
