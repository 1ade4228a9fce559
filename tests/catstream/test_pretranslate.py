import sys
from zipfile import ZipFile

import pytest

from catstream.commands import pretranslate as command
from onlinemt import InputError
from onlinemt.corpora import Corpus
from onlinemt.formats.document import State, Target
from onlinemt.formats.opening import open_document
from tests.programs import output_of
from tests.serving import name, served, server

__all__ = ["name", "server"]

PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;\n"

msgctxt "menu"
msgid "Open"
msgstr ""

msgctxt "state"
msgid "Open"
msgstr ""

#, c-format
msgid "The new law 0%o of %*s/%-*.*s is % d.\n"
msgstr ""

#, c-format
msgid "one law"
msgid_plural "%d laws"
msgstr[0] ""
msgstr[1] ""
msgstr[2] ""
"""
XLIFF = """<xliff version="1.2"><file source-language="en" target-language="es"><body>
<trans-unit id="1"><source>The <g id="1">new</g> law is <ph id="2">%s</ph>.</source></trans-unit>
<trans-unit id="2"><source>the report</source></trans-unit>
<trans-unit id="3"><source>the debate</source></trans-unit>
</body></file></xliff>"""
REVIEWS = {
    "a.po": (PO, ["Abrir", "Abierto", "<1/> <2/> <3/> <4/>", "una", "%d un par", "%d muchas"]),
    "a.xlf": (XLIFF, ["<1>Flamante</1>, %s.", "el parte", "la charla"]),
}


def segments(path):
    return open_document(path.name, path.read_bytes(), "en", "es").segments


@pytest.fixture
def run(catstream, server):
    def run(*arguments, **options):
        done = catstream(*arguments, "--server", server.url, **options)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.mark.parametrize("file", REVIEWS)
def test_a_reviewed_file_is_taught_once_and_comes_back_exactly(run, server, name, tmp_path, file):
    text, approved = REVIEWS[file]
    (blank := tmp_path / f"blank-{file}").write_text(text)
    run("pretranslate", blank, "--out", out := tmp_path / file)
    assert {each.state for each in segments(out)} == {State.FOR_REVIEW}
    assert list(Corpus(out, "en", "es")) == []
    if out.suffix == ".po":
        output_of("msgfmt", "--check-format", "--use-fuzzy", "-o", tmp_path / "a.mo", out)

    document = open_document(file, out.read_bytes(), "en", "es")
    out.write_bytes(document.write({n: Target(each, True) for n, each in enumerate(approved)}))
    states = []
    for _ in range(2):
        run("profile", "seed", name, out)
        states.append([server.call("GET", f"/v1/profiles/{name}{x}").body for x in ("", "/tmx")])
    assert states[0] == states[1]
    assert server.expect("GET", f"/v1/profiles/{name}")["segments"] == len(approved)
    assert str(states[0][1]).count("</tu>") == len(approved)
    assert server.expect("GET", f"/v1/profiles/{name}/terms")["terms"] == []

    done = run("pretranslate", blank, "--profile", name, "--out", blank)
    assert [each.target for each in segments(blank)] == approved
    assert f"{len(approved)} of them by an exact match" in done.stderr


def test_memories_and_glossaries_need_no_profile(catstream, toy_model_folder, tmp_path):
    (tmp_path / "memory.tsv").write_text("The law is long.\tDura lex.\n")
    (tmp_path / "terms.tsv").write_text("zorblat\tquimera\n")
    long = "a" * 20_001
    text = f"# The law is long.\n\n`the law`\n\n- The *zorblat* is new.\n\n{long}\n"
    (tmp_path / "a.md").write_text(text)
    flags = "--model", toy_model_folder, "--memory", "memory.tsv", "--glossary", "terms.tsv"
    done = catstream("pretranslate", "a.md", *flags, cwd=tmp_path)
    heading, code, item, last = done.stdout.split("\n\n")
    assert (heading, code, last) == ("# Dura lex.", "`the law`", f"{long}\n")
    assert item.startswith("- ") and "*quimera*" in item
    assert "Left untranslated: segment 3" in done.stderr
    assert len(list(tmp_path.iterdir())) == 3


def test_translate_takes_a_profile(run, server, name):
    server.post_edit("The law.", "Dura\nlex.", profile=name)
    done = run("translate", "--profile", name, input="  The law.\n\nThe new law is long.")
    assert done.stdout == "  Dura lex.\n\nLa ley nueva está larga.\n"


def test_the_file_or_a_flag_chooses_among_a_servers_models(
    catstream, reverse_model_folder, toy_model_folder, tmp_path
):
    (path := tmp_path / "a.xlf").write_text(XLIFF)
    (tmp_path / "terms.tsv").write_text("the report\tel parte\n")
    models = "--model", reverse_model_folder, "--model", toy_model_folder
    with served(*models, "--data", tmp_path / "data") as both:
        where = "--server", both.url
        catstream("profile", "seed", "team", tmp_path / "terms.tsv", "--tgt", "es", *where)
        assert ">el parte<" in catstream("pretranslate", path, "--profile", "team", *where).stdout
        assert catstream("profile", "list", "--tgt", "es", *where).stdout == "team\n"
        assert both.expect("GET", "/v1/profiles")["profiles"] == []


def test_a_ban_is_taught_once(run, server, name, tmp_path):
    (tmp_path / "a.tbx").write_text(
        '<martif><termEntry><langSet xml:lang="en"><tig><term>law</term></tig></langSet>'
        '<langSet xml:lang="es"><tig><term>norma</term></tig><tig><term>ley</term>'
        '<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>'
        "</langSet></termEntry></martif>"
    )
    for _ in range(2):
        assert "forbidden: 1" in run("profile", "seed", name, tmp_path / "a.tbx").stdout
    assert server.expect("GET", f"/v1/profiles/{name}")["segments"] == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--profile", "mistyped"], "no profile named"), (["--memory", "a.po"], "--model alone")],
)
def test_a_refusal_leaves_the_file_alone(catstream, server, tmp_path, flags, message):
    (path := tmp_path / "a.po").write_text(PO)
    done = catstream("pretranslate", path, "--out", path, "--server", server.url, *flags)
    assert (done.returncode, message in done.stderr, path.read_text()) == (2, True, PO)


def test_a_draft_is_left_and_counted(run, tmp_path):
    draft = '<source>the report</source><target state="needs-translation">mi borrador</target>'
    (path := tmp_path / "a.xlf").write_text(XLIFF.replace("<source>the report</source>", draft))
    done = run("pretranslate", path, "--out", path)
    assert draft in path.read_text()
    assert "Translated 2 of 3" in done.stderr
    assert "Left unchanged as drafts or awaiting review: 1" in done.stderr


@pytest.mark.parametrize(
    ("file", "out", "message"),
    [("a.md", "link.md", "is an input"), ("a.pot", "es.po", "confirmed translations that")],
)
def test_no_source_or_translation_is_written_over(catstream, server, tmp_path, file, out, message):
    texts = {"a.md": "The law.\n", "a.pot": PO, "es.po": 'msgid "Open"\nmsgstr "Abrir"\n'}
    for each, text in texts.items():
        (tmp_path / each).write_text(text)
    (tmp_path / "link.md").symlink_to("a.md")
    done = catstream("pretranslate", file, "--out", out, "--server", server.url, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert {each: (tmp_path / each).read_text() for each in texts} == texts


@pytest.mark.parametrize("flag", ["memory", "glossary"])
def test_no_memory_or_glossary_is_written_over(toy_model_folder, tmp_path, flag):
    (path := tmp_path / "a.po").write_text(PO)
    (pairs := tmp_path / "pairs.tsv").write_text("Open\tAbrir\n")
    with pytest.raises(InputError, match="is an input, and would be lost"):
        command.pretranslate(path, out=pairs, model=toy_model_folder, **{flag: [pairs]})
    assert pairs.read_text() == "Open\tAbrir\n"


def test_a_file_that_is_saved_meanwhile_is_not_written_over(server, tmp_path, monkeypatch):
    (path := tmp_path / "a.po").write_text(PO)
    saved, fill = PO.replace('"Open"\nmsgstr ""', '"Open"\nmsgstr "Abrir"'), command.fill

    def save_and_fill(*arguments):
        path.write_text(saved)
        return fill(*arguments)

    monkeypatch.setattr(command, "fill", save_and_fill)
    with pytest.raises(InputError, match="changed while it was translated"):
        command.pretranslate(path, out=path, server=server.url)
    assert path.read_text() == saved


def test_another_files_drafts_are_kept_but_a_run_may_be_repeated(server, tmp_path):
    (path := tmp_path / "a.pot").write_text(PO)
    command.pretranslate(path, out=(out := tmp_path / "es.po"), server=server.url)
    path.write_text(f'{PO}\nmsgid "the law"\nmsgstr ""\n')
    out.chmod(0o640)
    command.pretranslate(path, out=out, server=server.url)
    assert segments(out)[-1].target and out.stat().st_mode & 0o777 == 0o640

    document = open_document("es.po", out.read_bytes(), "en", "es")
    out.write_bytes(drafted := document.write({0: Target("Mi borrador", typed=True)}))
    with pytest.raises(InputError, match=r"es.po has drafts .* \(1\)"):
        command.pretranslate(path, out=out, server=server.url)
    assert out.read_bytes() == drafted


def test_a_text_that_is_written_over_is_kept_beside_it(server, tmp_path):
    (path := tmp_path / "a.md").write_text("The law.\n")
    (out := tmp_path / "es.md").write_text("Mi versión.\n")
    for _ in range(2):
        command.pretranslate(path, out=out, server=server.url)
    assert out.read_text() == "La ley.\n"
    assert [each.read_text() for each in tmp_path.glob("*.bak")] == ["Mi versión.\n"]


def test_a_document_goes_through_the_translate_toolkit_and_back(server, tmp_path):
    """These are the manual's steps."""
    paragraphs = ["The law is long.", 'The <text:span text:style-name="Bold">report</text:span>.']
    office = "urn:oasis:names:tc:opendocument:xmlns"
    with ZipFile(original := tmp_path / "report.odt", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        for part, texts in {"content": paragraphs, "styles": [], "meta": []}.items():
            archive.writestr(
                f"{part}.xml",
                f'<office:document-{part} xmlns:office="{office}:office:1.0" '
                f'xmlns:text="{office}:text:1.0"><office:body><office:text>'
                + "".join(f"<text:p>{text}</text:p>" for text in texts)
                + f"</office:text></office:body></office:document-{part}>",
            )
    xliff, translated = tmp_path / "report.xlf", tmp_path / "report.es.odt"
    output_of(sys.executable, "-m", "translate.convert.odf2xliff", original, xliff)
    command.pretranslate(xliff, out=xliff, server=server.url)
    output_of(
        sys.executable, "-m", "translate.convert.xliff2odf", "-t", original, xliff, translated
    )
    content = ZipFile(translated).read("content.xml").decode()
    assert "<text:p>La ley está larga.</text:p>" in content
    assert '<text:span text:style-name="Bold">informe</text:span>.</text:p>' in content
