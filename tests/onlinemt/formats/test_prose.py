import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt import InputError
from onlinemt.formats.document import Target
from onlinemt.formats.opening import open_document

MARKDOWN = """---
title: Left alone
---
# A heading #

> One sentence is wrapped
> over lines. **Bold. Still bold.**

- [ ] See [the guide] and `a. B`.[^1]
1. Line one\\
   Line two

```sh
echo not this
```

    nor this

| Name | Use |
| --- | --- |
| a \\| b | 12 |

<div>
Nor this
</div>

[the guide]: https://example.com/guide
"""


def opened(name, text):
    return open_document(name, text.encode(), "en", "es")


def sources(name, text):
    return [segment.source for segment in opened(name, text).segments]


def test_markdown_gives_its_prose_and_keeps_the_rest():
    document = opened("a.md", MARKDOWN)
    assert sources("a.md", MARKDOWN) == [
        "A heading",
        "One sentence is wrapped over lines.",
        "**Bold. Still bold.**",
        "[ ] See <1>the guide</1> and `a. B`.<2/>",
        "Line one",
        "Line two",
        "Name",
        "Use",
        "a <1/> b",
    ]
    targets = {1: "Una frase.", 3: "[ ] Vea <1>la guía</1>.<2/>", 7: "Uso | fin"}
    assert document.write({n: Target(text) for n, text in targets.items()}).decode() == (
        MARKDOWN.replace("One sentence is wrapped\n> over lines.", "Una frase.")
        .replace("See [the guide] and `a. B`.", "Vea [la guía][the guide].")
        .replace("Use", "Uso \\| fin")
    )


def test_wrapped_lines_are_joined_and_a_list_is_not():
    wrapped = "The U.S. Senate met on Monday to discuss the new law on\nWater. It passed."
    assert sources("a.txt", f"\ufeffTitle\r\n=====\r\n\r\n{wrapped}\n\napples\npears\n") == [
        "Title",
        "The U.S. Senate met on Monday to discuss the new law on Water.",
        "It passed.",
        "apples",
        "pears",
    ]


def test_an_empty_translation_joins_a_sentence_to_the_one_before():
    document = opened("a.txt", "  It rains. We stay.\r\n")
    assert document.write({0: Target("Llueve."), 1: Target("")}) == b"  Llueve.\r\n"


def test_other_files_are_refused():
    with pytest.raises(InputError, match=r"must end in \.po"):
        opened("a.docx", "")


PIECES = ["word", "The end.", " ", "  ", "\n", "\r\n", "\r", "\t", "> ", "- ", "|", "#", "`", "[a]"]
PIECES += [
    "e\u0301",
    "\u0301",
    "\xa0",
    "\u2028",
    "\x0c",
    "\x1c",
    "\\",
    "**",
    "---",
    "<b>",
    "\ufeff",
]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@given(text=st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_translating_changes_words_and_loses_none(name, text):
    document = opened(name, text)
    targets = {n: Target(s.source.replace("word", "mot")) for n, s in enumerate(document.segments)}
    written = document.write(targets).decode()
    assert written.count("word") + written.count("mot") == text.count("word")
    assert document.write({}) == text.encode()
