import pytest

from onlinemt.memory.history import HistoryEntry
from onlinemt.terms.corrections import Link, find_corrections, link_alike
from onlinemt.terms.termbase import Termbase
from onlinemt.text.morphology import folded
from onlinemt.text.tokens import tokenize

LEXICON = """council:consejo opens:abre opens:inaugura new:nuevo new:nueva file:archivo hard:duro
drive:conducir printer:impresora missing:falta app:aplicación app:móvil today:hoy cable:cable
usb:usb file:fichero""".split()  # noqa: SIM905


def align(source, target, wanted):
    return [
        Link(i, j)
        for i, word in enumerate(folded(source))
        for j, translation in enumerate(folded(target))
        if f"{word}:{translation}" in LEXICON
    ]


def corrections(source, shown, post_edit, history=(), aligner=align):
    texts = map(tokenize, (source, shown, post_edit))
    found = find_corrections(*texts, Termbase.of(history, "en", "es"), aligner, "ana")
    return {each.source: each.target for each in found}


SOURCE, SHOWN = "The council opens the new file.", "El consejo abre el nuevo archivo."


@pytest.mark.parametrize(
    ("post_edit", "expected"),
    [
        ("El consejo abre la nueva red.", {"file": "red"}),
        ("El consejo abre la nueva hoja de ruta.", {"file": "hoja de ruta"}),
        ("El consejo abre el nuevo archivo adjunto.", {"file": "archivo adjunto"}),
        ("La Junta abre la nueva ficha.", {"council": "Junta", "file": "ficha"}),
        ("Junta abre el nuevo archivo.", {"council": "junta"}),
        (
            "El comité inaugura el nuevo archivo.",
            {"council opens": "comité inaugura", "council": "comité", "opens": "inaugura"},
        ),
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
        ("a hard drive", "un duro conducir", "un disco duro", {"hard drive": "disco duro"}),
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
    history = [HistoryEntry("cover sheet", "hoja inicial")]
    assert corrections(*texts, history) == {"cover sheet": "hoja de portada"}


def test_without_a_model_copies_and_cognates_are_linked():
    texts = "the chatbot and the report", "el chatbot y el reporte", "el asistente y el informe"
    found = corrections(*texts, aligner=link_alike)
    assert found.items() >= {("chatbot", "asistente"), ("report", "informe")}


@pytest.mark.parametrize(
    ("post_edit", "expected"),
    [
        ("El consejo abre hoy el fichero.", {"file": "fichero"}),
        ("El consejo estrena hoy el archivo.", {"opens": "estrena"}),
        ("El consejo inaugura hoy el archivo.", {}),  # A verb that the model knows.
        ("La junta abre hoy el fichero.", {}),
    ],
)
def test_a_translator_who_rewrites_teaches_only_with_a_single_deliberate_edit(post_edit, expected):
    rewritten = [HistoryEntry(str(n), "a b c d e f g h i j", "ana", n, "z") for n in range(8)]
    texts = "The council opens the file.", "El consejo abre hoy el archivo.", post_edit
    assert corrections(*texts, rewritten) == expected
