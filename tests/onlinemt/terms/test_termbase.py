from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt import InputError
from onlinemt.memory.history import Correction, HistoryEntry, TermAction
from onlinemt.terms.term import violated
from onlinemt.terms.termbase import Termbase
from onlinemt.text.tokens import tokenize


def termbase(*entries, language="es"):
    entries = [each if isinstance(each, HistoryEntry) else HistoryEntry(*each) for each in entries]
    return Termbase.of(entries, "en", language)


def asked(terms, source):
    return [match.target for match in terms.look_up(tokenize(source))]


def post_edit(source, text, *corrections, shown=None, segment=None, is_certain=True):
    found = tuple(Correction(*each, is_certain) for each in corrections)
    return HistoryEntry(source, text, "ana", segment, shown or text, corrections=found)


def action(name, source, target=""):
    return HistoryEntry(source, target, action=TermAction(name))


@pytest.mark.parametrize(
    ("entries", "source", "targets"),
    [
        ([("flux", "flujo"), ("flux", "fluzo")], "The (FLUX), not influx.", ["fluzo"]),
        ([("air", "aire"), ("air gap", "entrehierro")], "Air, an air gap", ["aire", "entrehierro"]),
        (
            [("red card", "roja"), ("card reader unit", "lector")],
            "a red card reader unit",
            ["lector"],
        ),
        ([("OFF", "APAGADO")], "Turn off the OFF switch.", ["APAGADO"]),
        ([("OFF", "APAGADO")], "OFF", ["APAGADO"]),
        ([("IT", "TI")], "SEND IT NOW", []),
        ([("Word", "Word"), ("word", "palabra")], "A word in Word", ["palabra", "Word"]),
        ([("March", "marzo")], "We march in March.", ["marzo"]),
        ([("Invoice", "Factura")], "Send the invoice.", ["factura"]),
        ([("Turkey", "Turquía"), ("oven", "horno")], "The turkey is done.", []),
        ([("ISO 9001", "norma de calidad")], "ISO 9002 and ISO 9001", ["norma de calidad"]),
        ([("user's guide", "manual")], "the user’s guide", ["manual"]),
        ([("valve", "válvula")], "CLOSE THE VALVE", ["VÁLVULA"]),
        ([("valve", "válvula")], "See https://a.org/valve and <valve>", []),
        (
            [("right to be heard in court", "audiencia")],
            "a right to be heard in court",
            ["audiencia"],
        ),
        ([("The law is very old.", "La ley es vieja.")], "The law is very old.", []),
        ([("new", "nuevo")], "Good news", []),
    ],
)
def test_which_terms_a_source_has(entries, source, targets):
    assert asked(termbase(*entries), source) == targets


@pytest.mark.parametrize(
    ("language", "entry", "source", "target"),
    [
        ("es", ("policy", "Directriz"), "policies", "Directrices"),
        ("es", ("batch", "unidad móvil"), "batches", "unidades móviles"),
        ("es", ("code of conduct", "guión de conducta"), "codes of conduct", "guiones de conducta"),
        ("es", ("review", "examen"), "reviews", "exámenes"),
        ("es", ("NGO", "ONG"), "NGOs", "ONG"),
        ("fr", ("local network", "réseau local"), "local networks", "réseaux locaux"),
        ("fr", ("user guide", "mode d’emploi"), "user guides", "modes d’emploi"),
        ("pt-BR", ("setting", "configuração"), "settings", "configurações"),
        ("it", ("hard disk", "disco rigido"), "hard disks", "dischi rigidi"),
        ("de", ("Setting", "Einstellung"), "settings", "Einstellungen"),
        ("ja", ("file", "ファイル"), "files", "ファイル"),
    ],
)
def test_a_term_in_the_plural(language, entry, source, target):
    assert asked(termbase(entry, language=language), f"two {source}") == [target]


def test_a_correction_is_not_put_into_the_plural_for_a_verb():
    terms = termbase(post_edit("A check.", "Un cotejo.", ("check", "cotejo")))
    assert asked(terms, "Two checks remain.") == ["cotejos"]
    assert asked(terms, "It checks the list.") == []


@pytest.mark.parametrize(
    ("language", "target", "translation", "is_kept"),
    [
        ("es", "luz", "Dos LUCES.", True),
        ("es", "instalar", "Instale esto.", True),
        ("es", "controlador", "El control.", False),
        ("es", "red", "La pared.", False),
        ("de", "Treiber", "Die Druckertreiber.", True),
        ("ru", "папка", "Откройте папку.", True),
        ("zh", "文件夹", "打开文件夹。", True),
        ("zh", "文件夹", "打开文件。", False),
    ],
)
def test_a_translation_may_inflect_a_term(language, target, translation, is_kept):
    matches = termbase(("term", target), language=language).look_up(tokenize("we term it"))
    assert violated(matches, translation) == ([] if is_kept else matches)


def test_a_shortened_wording_is_not_met_by_the_one_before():
    matches = termbase(("app", "aplicación móvil"), ("app", "aplicación")).look_up(tokenize("app"))
    assert violated(matches, "la aplicación móvil")
    assert not violated(matches, "la aplicación")


LEGAJO = post_edit("A file.", "Un legajo.", ("file", "legajo"))


@pytest.mark.parametrize("given", [("file", "fichero"), action("add", "file", "fichero")])
@pytest.mark.parametrize("source", ["file", "files", "File", "old file"])
def test_a_given_term_outranks_every_correction_that_overlaps_it(given, source):
    correction = post_edit(source, "Legajo", (source, "legajo"))
    for entries in (given, correction), (correction, given):
        (match,) = termbase(*entries).look_up(tokenize(source))
        assert match.term.is_given


def test_an_inferred_term_lasts_until_someone_who_was_shown_it_does_without():
    entries = [LEGAJO, post_edit("No file.", "Sin archivo.")]
    assert asked(termbase(*entries), "file") == ["legajo"]
    entries.append(post_edit("No file.", "Sin nada.", shown="Sin legajo.", segment=1))
    assert asked(termbase(*entries), "file") == []
    entries.append(post_edit("No file.", "Sin legajos.", shown="Sin legajo.", segment=1))
    assert asked(termbase(*entries), "file") == ["legajo"]


def test_an_uncertain_correction_in_a_stored_history_is_no_term():
    entry = post_edit("Its nature.", "Su pregunta.", ("nature", "pregunta"), is_certain=False)
    assert termbase(entry).search() == []


@pytest.mark.parametrize(
    ("entries", "source", "translation", "is_kept"),
    [
        ([("bag", "bolsa")], "a bag", "un bolso", False),
        ([("bag", "bolsa")], "two bags", "dos bolsas", True),
        ([("cost", "coste")], "the cost", "el costo", False),
        ([("red", "rojo")], "a red bag", "una bolsa roja", True),
        ([("bag", "bolso"), ("bag", "bolsa")], "Bag it.", "Bolso.", False),
        ([action("forbid", "bag", "bolso")], "a bag", "una bolsa", True),
        ([action("forbid", "", "bolso")], "a bag", "una bolsa", True),
        ([action("forbid", "", "bolso")], "bags", "bolsos", False),
        ([("bag", "bolsa"), action("forbid", "bag", "bolso")], "Bag it.", "Bolso bolsa.", False),
    ],
)
def test_two_nouns_with_one_stem_are_two_wordings(entries, source, translation, is_kept):
    assert (not violated(termbase(*entries).look_up(tokenize(source)), translation)) == is_kept


def test_a_removed_wording_is_kept_out_until_a_translator_puts_it_back():
    entries, source = [LEGAJO, action("remove", "file")], tokenize("two files")
    entries.append(post_edit("My file.", "Mi legajo."))  # An older suggestion is confirmed.
    assert [ban.target for ban in termbase(*entries).removed_in(source)] == ["legajo"]
    assert termbase(*entries).look_up(source) == termbase(*entries).search() == []
    entries.append(post_edit("No file.", "Sin legajo.", shown="Sin archivo."))
    assert termbase(*entries).removed_in(source) == []


def test_a_ban_holds_until_its_wording_is_added_by_name():
    entries = [("file", "archivo"), ("file", "fichero"), action("forbid", "file", "fichero")]
    entries.append(post_edit("A file.", "Un fichero.", ("file", "fichero")))
    listed = termbase(*entries).search()
    assert [(t.target, t.is_forbidden) for t in listed] == [("archivo", False), ("fichero", True)]
    (term,) = termbase(*entries, action("add", "file", "fichero")).search()
    assert (term.target, term.is_forbidden, term.origin) == ("fichero", False, "user")


def test_a_term_overrules_a_ban_that_is_for_every_source():
    terms = termbase(action("forbid", "", "ordenador"), action("add", "sorter", "ordenador"))
    assert violated(terms.look_up(tokenize("a computer")), "los ordenadores")
    assert not violated(terms.look_up(tokenize("a sorter")), "un ordenador")


@pytest.mark.parametrize("removed", ["Word", "word"])
def test_removing_a_term_leaves_the_one_in_another_case(removed):
    terms = termbase(("Word", "Word"), ("word", "palabra"), action("remove", removed))
    assert {term.source for term in terms.search()} == {"Word", "word"} - {removed}


texts = st.text("aAsİß .-'’1<>￭%", max_size=8)


@given(
    st.lists(st.tuples(texts, texts, st.none() | st.sampled_from(TermAction)), max_size=5), texts
)
def test_the_terms_that_a_source_asks_for_never_overlap(entries, more):
    terms = termbase()
    for source, target, name in entries:
        entry = HistoryEntry(source, target)
        with suppress(InputError):
            terms.add(terms.with_action(entry, name) if name else entry)
    source = tokenize(" ".join([*(f"{s} {s}s" for s, _, _ in entries), more]))
    required = [match for match in terms.look_up(source) if not match.term.is_forbidden]
    covered = [k for match in required for k in range(match.start, match.end)]
    assert covered == sorted(set(covered))
    assert all(not violated([match._replace(rival="")], match.target) for match in required)
