import pytest

from onlinemt.protection.contents import protected_text
from onlinemt.protection.typography import plain_forms


@pytest.mark.parametrize(
    "piece",
    [
        *("%s", "%-5.2f", "%1$s", "%(user)s", "%@", "%1", "%d%%", "%H:%M", "%APPDATA%", "{}"),
        *("%jd", "%Zu", "%'d", "%-0*.*Lf", "%2$*1$s"),
        *("{0:>10}", "{ -brand }", "{when, date, short}", "{{ a | b }}", "{% if x %}", "<%= x %>"),
        *("${x}", "#{x}", "%{x}", "$(DIR)", "$user.name", ":count", "@ana", "#general", "&copy;"),
        *(
            "ftp://a.org/b",
            "www.a.org",
            "a.co.uk/b?c=1",
            "ana+b@a.org",
            "<ana@a.org>",
            "+34 91 123 45",
        ),
        *(
            "/etc/hosts",
            "~/.config/a",
            "../b",
            "src/main.c",
            r"C:\Program Files\new\a.txt",
            r"\\pc\a",
        ),
        *(
            "a.out",
            "README.TXT",
            ".gitignore",
            "*.txt",
            "archive.tar.gz",
            "--out=a.txt",
            "-v",
            "-rf",
        ),
        *(
            "user_id",
            "__init__",
            "MAX_SIZE",
            "getUserName",
            "os.path.join(a, b)",
            "run()",
            "Alt+F4",
        ),
        *(
            "`a b`",
            "``a``",
            ":func:`open`",
            "<kbd>Enter key</kbd>",
            "<!-- a note -->",
            "5'10\"",
            "👍🏽",
        ),
        '<p translate="no">One <p>and</p> two</p>',
        '<span class="notranslate">Green House</span>',
    ],
)
@pytest.mark.parametrize("sentence", ["Use {} now.", "Use ({}).", "It is {}."])
def test_it_is_protected_whole(sentence, piece):
    assert protected_text(sentence.format(piece)) == [piece]


@pytest.mark.parametrize(
    "text",
    [
        "He and/or she, e.g. at 5 p.m., i.e. in the U.S. or by a Ph.D. student.",
        "It is 5% of $40, or 100%sure, and less <5 or more >3.",
        "Directive 2006/93/EC applies - and so does A5-0027/2000 - to file(s).",
        "It was cloth.China said so: McDonald has an iPhone and mRNA.",
        "2 * 3 * 4 is 24, and R&D is 'priority 1' of the \"top 10\".",
    ],
)
def test_ordinary_text_is_not(text):
    assert protected_text(text) == []


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("**A _b c_ d** and ~~e~~", ["**", "_", "_", "**", "~~", "~~"]),
        ("See [it](a_(b).md) or ![this][1].", ["[", "](a_(b).md)", "![", "][1]"]),
        ("See :ref:`the rules <rules>`.", [":ref:`", "<rules>`"]),
        ("> 1. Go\n- [x] Stop\\nNow", ["> 1.", "- [x]", "\\n"]),
        (
            '<a title="a > b">Go</a> <b>--force</b>',
            ['<a title="a > b">', "</a>", "<b>", "--force", "</b>"],
        ),
        (
            "{g, select, he {{n, plural, offset:1 =0 {No} other {# of {a}}}} other {#1}}",
            [
                "{g, select, he {{n, plural, offset:1 =0 {",
                "} other {",
                "#",
                "{a}",
                "}}} other {",
                "}}",
            ],
        ),
    ],
)
def test_marks_are_protected_and_their_words_are_not(text, pieces):
    assert protected_text(text) == pieces


@pytest.mark.parametrize(
    "written", ["can’t", "canʼt", "can´t", "can`t", "can&apos;t", "can&#x27;t"]
)
def test_every_apostrophe_reads_as_the_plain_one(written):
    assert plain_forms(f"We {written} vo\u00adte.") == "We can't vote."


def test_a_model_that_knows_the_curly_apostrophe_gets_that():
    assert plain_forms("We can't say 'no'.", "’") == "We can’t say 'no'."
