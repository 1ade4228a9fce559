"""Markdown keeps its tree when it is translated, also with the syntax that sites add."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins import admon, container, deflist, dollarmath, footnote

from onlinemt import InputError
from onlinemt.formats.document import Target
from onlinemt.formats.opening import open_document
from onlinemt.protection.spans import BLANK, blanked, protected_spans


def opened(name, text):
    return open_document(name, text.encode(), "en", "es")


def sources(name, text):
    return [segment.source for segment in opened(name, text).segments]


def translated(text, translate, name="a.md"):
    """Translate as a model does, which may change anything that is not protected."""

    def translation(source):
        exposed = re.finditer(f"[^{BLANK}]+|{BLANK}+", blanked(source, protected_spans(source)))
        return "".join(
            source[slice(*x.span())] if BLANK in x[0] else translate(x[0]) for x in exposed
        )

    document = opened(name, text)
    targets = {n: Target(translation(each.source)) for n, each in enumerate(document.segments)}
    return document.write(targets).decode()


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


def test_what_is_left_out_is_counted():
    assert opened("a.md", MARKDOWN).notes() == [
        "Left unchanged as front matter: 1",
        "Left unchanged as blocks of code or mathematics: 2",
        "Left unchanged as blocks of HTML or JSX: 1",
    ]


# In each of these, "word" is prose and nothing else is.
SITES = [
    ":::warning\nword\n:::\n\n:::tip word word\n\nword\n\n:::",
    "::::note[word]{#note}\n::: {.callout-tip title='Tip'}\nword\n:::\n::::\nword",
    ":::{figure} logo.png\n:alt: logo\n\nword\n:::\n\n::: package.module\n    options: true",
    '!!! warning "word"\n\n    word\n\n\n    - word\n\n            code\nword',
    "???+ note\n    word",
    '=== "word"\n\n    word\n\n    !!! tip inline end\n        word\n\n/// note | word\nword\n///',
    "> [!tip]- word\n> word\n\n> [!NOTE]\n> word\n\n[!INCLUDE [intro](intro.md)]",
    "word $a \\times b$ word \\(x + y\\) word\n$$\ntotal = price\n\n\\cdot days\n$$\nword",
    "\\begin{align}\nprice\n\\end{align}\n\n\\[\nprice\n\\]\n\n$$price$$",
    "word \\(word\\) $5 word $6",
    "word [[Annual report]] [[Annual report#Part|word]] word ^an-id\n\n![[Map of Europe.png]]",
    "import Tabs from '@theme/Tabs';\nimport {\n  Tab\n} from 'tab';\n\nword",
    "export const Box = () => {\n  let box;\n\n  return box;\n};\n\nword {props.some + more}",
    '<Tabs\n  values={[\n    {label: "Some thing"},\n\n  ]}>\n<Tab id="a">\nword\n</Tab>',
    "word <Icon size={{a: 1}} name='big one' /> word\n\n<CodeBlock>\nsome code\n</CodeBlock>",
    "word[^note] word^[word]\n\n[^note]: word\n\n    word\n\n[^word_]: word",
    "word\n: word\n\n    word\n\nword\n\n:   word",
    "word ==word *word*== H~2~O ++ctrl+alt++ [word]{.small} [see @doe, page 3] %%a remark%%",
    "% word\n% Ann Lee\n% March\n\n# word {#the-id}\n\nword\n{: .big}\n\n[TOC]\n\n*[W3C]: The Web",
    "{{< hint info >}}\nword\n{{< /hint >}}\n{% highlight ruby %}\nputs it\n{% endhighlight %}",
    "[![word](logo.png)](<a page> 'A title') word**word**word `a``b` <!-- a remark --> word",
    "**word\\\nword** word  \nword ~~word~~ [word](page){.big} {ref}`a page`",
    "+------+\n| cell |\n+------+\n\n| word | [[Page\\|word]] |\n| - | - |",
    "".join(f"{'  ' * depth}- word\n" for depth in range(30)) + "\nword",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", SITES)
def test_a_sites_syntax_stays_and_its_prose_is_translated(text, newline):
    text = text.replace("\n", newline)
    assert translated(text, str.upper) == re.sub("word(?!_)", "WORD", text)


def test_indented_text_is_prose_in_mdx():
    text = "<Tabs>\n  <Tab>\n    word\n  </Tab>\n</Tabs>"
    assert translated(text, str.upper, "a.mdx") == text.replace("word", "WORD")


@pytest.mark.parametrize(
    ("text", "translation", "written"),
    [
        ("**Note:** Enter it.", "**注意：**请输入。", "**注意：** 请输入。"),
        ("It is **big** now.", "它现在**很大**了。", "它现在**很大**了。"),
        ("A **new** _law_.", "一部**「新」**的_法_律。", "一部 **「新」** 的 _法_ 律。"),
        ("A *new* law.", "Una ley * nueva *.", "Una ley *nueva*."),
        ("A *new* law.", "Una ley nueva.", "Una ley nueva."),
        ("It is new.[^a]", "Es nueva. <1/>", "Es nueva.[^a]"),
        ("May 1 is free.", "1. Mai ist frei.", "1\\. Mai ist frei."),
        ("- Hello", "- Hola", "- \\- Hola"),
        ("# Key number", "Tecla #", "# Tecla \\#"),
        ("## 1. Start", "1. Inicio", "## 1. Inicio"),
    ],
)
def test_a_translation_is_written_so_that_it_renders(text, translation, written):
    assert opened("a.md", text).write({0: Target(translation)}).decode() == written


def test_a_translation_whose_marks_would_show_is_refused():
    with pytest.raises(InputError, match="shown as text"):
        opened("a.md", "A **new** law.").write({0: Target("Una ley **nueva.")})


RENDERER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
RENDERER.use(admon.admon_plugin).use(container.container_plugin, "tip").use(deflist.deflist_plugin)
RENDERER.use(footnote.footnote_plugin).use(dollarmath.dollarmath_plugin)


def tree(text):
    """List a text's nodes as the library's own plugins parse it, without their prose."""

    def nodes(tokens):
        for token in tokens:
            if token.type not in ("text", "softbreak"):
                yield token.type, token.attrs, "" if token.children else token.content.strip()
                yield from nodes(token.children or [])

    found = nodes(RENDERER.parse(text))
    return [(kind, attrs, "" if "admonition" in kind else rest) for kind, attrs, rest in found]


def indented(first, rest):
    return lambda text: first + text.replace("\n", "\n" + rest)


def filled(templates, contents):
    return st.builds(str.format, st.sampled_from(templates), contents)


WORDS = st.sampled_from(
    ["word", "Some word.", "word `a *b*`", "word $a_b$", "word[^a] x", "word \\*"]
)
PHRASES = WORDS | filled(["**{}**", "*{}*", "_{}_", "~~{}~~", "[{}](a_b)", "[{}][ref]"], WORDS)
LINES = st.lists(PHRASES | st.just("![word](a.png) [ref]"), min_size=1, max_size=3).map(" ".join)
LEAVES = filled(
    ["{}", "{0}\n{0}", "{0}\\\n{0}", "# {}", "{}\n---", "{0}\n: {0}", "| {0} |\n| - |\n| {0} |"],
    LINES,
) | st.sampled_from(["```\nword\n```", "$$\nword\n$$", "<div>\nword\n</div>"])
CONTAINERS = st.sampled_from(
    [
        indented("> ", "> "),
        indented("- ", "  "),
        indented("1. ", "   "),
        indented('!!! note "word"\n    ', "    "),
        "::: tip\n{}\n:::".format,
    ]
)
BLOCKS = LEAVES | st.builds(lambda wrap, text: wrap(text), CONTAINERS, LEAVES)
TRANSLATORS = [
    lambda text: text.replace("word", "palabra"),
    lambda text: re.sub(r"\w+\.?", "「字」字：", text).replace(" ", "") or text,
    lambda text: re.sub(r"^(Some|word)", "1. Mai", text),
    lambda text: re.sub(r"^(Some|word)", "- Hola | #", text),
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(BLOCKS, min_size=1, max_size=3).map("\n\n".join), st.sampled_from(TRANSLATORS))
def test_the_tree_is_the_same_before_and_after(text, translate):
    text += "\n\n[ref]: /page\n[^a]: word"
    assert tree(translated(text, translate)) == tree(text)
