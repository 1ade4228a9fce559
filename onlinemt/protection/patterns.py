"""The patterns by which `spans.py` knows each syntax.

Every repetition is bounded or possessive, so that the time grows in proportion to the text.
"""

import re

import regex

from onlinemt.text.languages import UNSPACED

# Most sentences have no match for this and `MAYBE_DATE`, and need no further look. Both are for the
# standard library, which skips the characters that start no match many times faster than `regex`.
SUSPECT = re.compile(
    r"""[^a-z ,](?:
        (?<![^\W_]|[.;:!?'’‘"“”«»¿¡()\-–—])  # A character that prose has no need of.
      | (?<=[a-z][A-Z]) | (?<=[.:])(?:[^\W\d]|:) | (?<=[^A-Za-z\d]-)[\w\-]
      | (?<=\d['"]) | (?<=\()[()] | (?<=\))\)\) | (?<=\A[\W\d])
    )""",
    re.VERBOSE,
)
MAYBE_DATE = re.compile(
    r"yy|YY|MM|EEE|ddd|LLL|:(?:mm|i|ss)|Y\b|j\b|jS|mm[/.\-]|-mm|\.mm|/[mdM]|H a$|h a$"
)
TAG = regex.compile(
    r"""<(?P<closes>/)?(?P<name>[A-Za-z][\w:.\-]{0,60}+|\d{1,3}+(?=/?>))
        (?:\s(?:"[^"<]{0,2000}"|'[^'<]{0,2000}'|[^<>]){0,500}+)?/?>""",
    regex.VERBOSE,
)
# BBCode, WordPress's shortcodes and Rich's styles. `[/]` closes the latest tag.
SQUARE_TAG = regex.compile(
    r"""\[(?:(?P<closes>/)(?P<name>[A-Za-z][\w\-]{0,30}+)?+[\w ]{0,60}+
           | (?P<name>[A-Za-z][\w\-]{0,30}+|\*)(?:[= ][^\[\]\n]{0,500}+)?)
        \](?!\(\S{1,500}?\))""",
    regex.VERBOSE,
)
# Without its partner, only such a tag is no remark in brackets, as "[sic]" and "[see below]" are.
SURE_SQUARE_TAG = regex.compile(r"\[(?:/|(?:\*|br|hr)\]|[a-z][\w\-]*+(?: [\w\-]++)?=\S)")
# The codes of POD and po4a, as in `B<bold>`. What looks like a tag of HTML is left to `TAG`.
POD_TOKEN = regex.compile(
    r"""(?<![\w%])(?P<opening>[BCEFILRSUXZ]|CW)<(?P<more><{1,9}+\ )?
        (?!(?<![BI]<)[\d.]++[ ,;)]|\d{1,3}/?>|(?:br|hr|wbr)\ ?/?>|\w{1,20}\ [\w\-]{1,30}=["'])
      | (?<=[a-z\d])(?P<opening>E)<(?=[lg]t>) | >""",
    regex.VERBOSE,
)
MANUAL_SECTION = regex.compile(r"\(\d\w{0,4}\)")  # As in B<ls>(1).
# A command of TeX or Texinfo whose argument is ordinary text.
TEX_STYLE = regex.compile(
    r"""((?:\\(?:emph|text(?:bf|it|sc|sl)|underline|footnote|caption|title|chapter|(?:sub){0,2}section)
        | @(?:emph|strong|dfn|footnote))\*?\{)(?:[^{}]|\{[^{}]{0,200}+\}){1,1000}+(\})""",
    regex.VERBOSE,
)
# Any other command that takes braces, and the escapes of programs' strings.
COMMAND = regex.compile(
    r"""(?:\\(?![nrt][\p{Lu}{])|(?<!\w)@)[A-Za-z]{2,30}+\*?(?:\[[^\[\]]{0,100}+\])?
          (?:\{(?:[^{}]|\{[^{}]{0,200}+\}){0,500}+\})++
      | (?<![\w:])\\\([A-Za-z_][\w.]{0,60}+(?:\([^()]{0,60}+\))?\)""",
    regex.VERBOSE,
)
# A switch of colour or font: a terminal's (also as source code spells it), roff's or Minecraft's.
STYLE = regex.compile(
    r"""(?:(?:\x1b|\\(?:e|033|x1[bB]|u001[bB]))
          (?:\[(?:(?P<reset>(?:0{0,2}|[34]9|2[2-9])m)|[\d;:?]{0,40}+[A-Za-z])|\(B
            | \]8;[^;]{0,100}+;(?:[^\x07\x1b]{1,2000}+|(?P<reset>))(?:\x07|\x1b\\))
        | \\f(?:(?P<reset>[RP]|\[[RP]?\])|[BI]|\(\w\w|\[\w{1,3}\])
        | (?<!§\ ?)§(?:(?P<reset>r)|[\da-fk-o](?=\p{L}{2}|§))
      )++""",
    regex.VERBOSE,
)
# The fields of a date's pattern, as LDML, Moment, .NET and PHP write them. They are taken for one
# only where they hold something that prose does not.
_FIELD = r"""(?![aA]\ (?![zZ]\b)\w)(?:(?:yy|YY|MM|dd|DD|HH|hh|mm|ss|'?T'?(?=HH)){2,9}+Z?
    | y{1,4}+|Y{1,4}+|M{1,5}+|L{1,4}+|d{1,4}+|Do|DD?|E{1,5}+|c{3,4}|HH?|hh?|mm?|ss?
    | S{1,3}+[XZ]{0,3}+|jS|ZZ?|z{1,4}+|X{1,3}+|tt|[aAFGNPTgijln])"""
DATE_PATTERN = regex.compile(
    rf"""(?<![\w%])(?![aA]\b){_FIELD}
        (?:(?:[,.]?\ ?(?:'\w{{1,12}}'|\[\w{{1,12}}\])\ ?|[,.]?\ (?:-\ )?|[./:\-]){_FIELD}){{0,20}}
        (?![\w'’])""",
    regex.VERBOSE,
)
DATE_CUE = regex.compile(
    r"""yyyy|YYYY|MMMM|EEEE|dddd|LLLL|\W(?:yy|YY)|(?:yy|YY)\W|MMM\W+[dDyY]|[dD]o?\W+MMM
      | (?:EEE|ddd),?\ [dDMhH]|[HhGg]:(?:mm|MM|i)|mm:ss|(?i:mm[/.\-]dd|dd[/.\-]mm)
      | [jdFMS],?\ Y\b|[mdj][/.\-]Y|Y[/.\-][mn]|[FMN]\ j|jS?\.?\ [FMN]
      | ^(?:[hH]\ a|M{1,2}/d|d{1,2}/M)$""",
    regex.VERBOSE,
)
NOT_TRANSLATED = regex.compile(r"""\stranslate\s*=\s*["']?no\b|\bnotranslate\b""", regex.IGNORECASE)
# What follows the percent sign of a printf directive, and its argument's name or number.
_CONVERSION = (
    r"[-+\#0']{0,3}(?:\d{1,3}|\*(?:\d\$)?)?(?:\.(?:\d{1,3}|\*(?:\d\$)?))?"
    r"(?:(?:ll?|hh?|[LqjtzZ])[diouxXneEfFgGaAcs]|[A-Za-z@])"
)
# It opens `one' as GNU's messages quote, and would make code of all up to the `next'.
OLD_QUOTE = r"`(?=[^`'\s][^`']{0,200}+'(?!\w)[^`]{0,500}+(?<=[\s(])`\S)"
# These may hold anything or look like tags, as Ruby's `%<name>s` does, so they are found first.
LITERAL = regex.compile(
    rf"""```.{{1,5000}}?``` | ``[^`]{{1,500}}``
      | (?::[\w:]{{1,30}}:)?(?!{OLD_QUOTE})`[^`\s][^`]{{0,500}}+`_{{0,2}}
      | \ufffc | <!--.{{0,2000}}?--> | <[%?].{{1,500}}?[%?]> | \{{%.{{1,500}}?%\}}
      | \[%-?\ .{{1,500}}?\ -?%\]
      | %(?<![\d%}}]%)<(?:PRI\w{{1,20}}+>|(?!br>)\w{{2,60}}+>{_CONVERSION}(?![a-z]))""",
    regex.VERBOSE | regex.DOTALL,
)
# In reStructuredText a reference's title is translated, and its target is not.
REFERENCE = regex.compile(
    r"(?<![\w:`])(:(?:ref|term|doc):`|`)\w[^`<]{0,200}?( <[^`<>]{1,500}>`_{0,2})"
)
LINK = regex.compile(
    r"(!?\[)[^\[\]]{0,500}+(\](?:\((?:[^()\n]|\([^()\n]{0,200}+\)){1,2000}+\)|\[[\w \-]{1,60}\]))"
)
WIKI_LINK = regex.compile(r"(\[\[[^\[\]|\n]{1,200}+\|)[^\[\]|\n]{1,500}+(\]\])")  # With a title.
_NAME = r"[\w\-]{1,100}+"
# The rest of an address, without the marks of the sentence around it.
_REST = r"""[^\s<>"`\ufffc]*[^\s<>"`\ufffc.,;:!?)\]'»”*]"""
_STEP = r"[\w.\-~$%@+*{}]"  # A character of a path's step.
_ARGUMENTS = r"\([^()\n]{0,100}+\)"
_ALONE = r"""(?<![^\s(\["'“«=\ufffc])"""  # Nothing of another word comes before.
_WORDS_BEFORE = r"(?:[A-Za-z]{3,20}+\ ){0,2}"  # Of a name with spaces, as in "%first name%".
# "$1" may be a price, or an argument of MediaWiki or a shell. Beside it, so may "$2".
_BARE = r"(?<![\w$]\$.)(?![.,\-–]\d|\w|\ (?i:[mb]il|tril|thousand|hundred|(?:bn|[mk])\b))"
_NUMBERED = rf"\$[1-9]{_BARE}(?:(?<=\$1{_BARE}.{{0,200}})|(?=.{{0,200}}\$1{_BARE}))"
# Drupal's "%page" may also be `%p` before a word, so it keeps its order. "%dms" has a unit.
_PERCENT_NAME = r"(?!(?:ll?|z|hh)[dux]|lli|[ds]..\b)[A-Za-z][a-z]{2,60}+(?:_[a-z]++)*+\b"
# These are found before the breaks, since `\new` holds no line break.
WINDOWS_PATH = regex.compile(
    rf"""(?:\b[A-Za-z]:|{_ALONE}(?:\\(?=\\\w)|%\w{{1,60}}%(?!\\n)|\.{{1,2}}(?!\\n)
            | \w{{1,100}}+(?=\\[^nrt\W])))
        (?:\\(?:[\w ()]{{1,40}}(?=\\\w)|{_STEP}*))+(?<!\.)""",
    regex.VERBOSE,
)
INLINE = regex.compile(
    rf"""
    (?=[^\p{{L}}\s\ufffc] | (?<!\p{{L}})\p{{L}}\p{{Ll}}*+(?:[^\s,]|\ [<=>≤≥]))  # Skips plain words.
    (?:(?P<word>
        %[A-Z][A-Z0-9_]{{1,60}}% | %%(?:{_WORDS_BEFORE}[A-Za-z]\w{{1,60}}+%%)?  # Placeholders.
      | (?<!\d)%{_WORDS_BEFORE}[A-Za-z_][\w.\-]{{0,60}}+(?<![.\-_])%
        (?![\w(.\-]\w|[\w(]|%(?!\w{{2,60}}%))
      | %(?:\d+\$)?\#@\w{{1,60}}+@ | %\d{{1,2}}![^!\s]{{1,10}}+!   # Apple's, and Windows's.
      | %\[\d\]{_CONVERSION}(?![a-z]{{2}})                        # Go's.
      | \*\|[\w:]{{1,60}}+\|\* | (?<!\w)(?P<fence>@@?|\#\#?)[A-Za-z_]\w{{1,60}}+(?P=fence)(?!\w)
      | \$t\([^()]{{1,200}}+\) | {_ALONE}@(?:\.\w{{1,20}}+)?:\w[\w.]{{0,100}}(?<!\.)
      | \\(?:u[\da-fA-F]{{4}}|x[\da-fA-F]{{2}})
      | (?<![\w|])\|[\w\-][^|\n]{{0,60}}+(?<!\s)\|_{{0,2}}+(?![\w|])  # Those of reStructuredText.
      | \[(?:[\#*]?[\w\-]{{0,60}}+)\]_(?!\w)
      | \[\[[^\[\]\n]{{1,200}}+\]\] | \[[a-z]{_NAME}(?::{_NAME}){{1,9}}+\] | {_NUMBERED}
      | \[X\d{{1,6}}X\]                                          # Weblate's stand-in for one.
      | %(?:\(\w+\)|\d+\$){_CONVERSION} | (?<!\d)%L?\d{{1,2}}(?![.\d]*[a-z])
      | \{{\{{\{{?[^{{}}]{{1,200}}\}}\}}\}}? | [$%\#]?\{{[^{{}}\n]{{1,200}}\}}
      | (?<![\p{{L}}\d])\$(?:\([\w.]{{1,60}}\)|[A-Za-z_]\w*+(?:\.[a-z_]\w*+)*+\$?)
      | {_ALONE}(?::[a-z_]\w++(?:(?:-\w++)*+:)?|[@\#][A-Za-z_]\w++(?:-\w++)*+|[-=]>(?!\S))
      | &\#?\w{{1,30}}; | <[^<>\s]{{1,500}}>
      | \b(?:[a-z][a-z+]{{1,15}}://|www\.|mailto:){_REST}         # Addresses and paths.
      | (?<![\w.+\-])[\w.+\-]{{1,64}}+@{_NAME}(?:\.{_NAME})++
      | {_ALONE}(?:~|\.{{1,2}})?(?:/{_STEP}+)++/?(?<=[A-Za-z].{{0,200}})
      | {_ALONE}(?:--[A-Za-z][\w\-]*+(?:={_REST})?        # Options.
          | -(?:[A-Za-z]|[b-df-hj-np-tv-z]{{2,4}})(?![\w\-'’])
          | \*?\.[a-z]\w++(?:\.\w++)*+)
      | (?<![\w\-])(?:{_NAME}/){{0,20}}+                       # Domains, files, dotted names.
        (?=\w\w|\w\.\w\w){_NAME}(?:\.{_NAME}){{1,20}}+
        (?<=\.[a-z_][\w\-]*|[A-Z]{{3}}\.[A-Z]{{3}}|[a-z_]{{2}}\.\p{{Lu}}\w*[a-z][A-Z_]\w*)
        (?<!\d\.(?:er?|os?|as?))(?:(?::\d+)?/{_REST}|{_ARGUMENTS})?
      | (?<![\w.])\w{{1,100}}+(?:(?:\.|::|->)\w{{1,100}}+){{0,20}}+\(\)  # Identifiers.
      | \b(?:__[a-z]\w*__|_*+[^\W_]++(?:_++[^\W_]++)++|_[a-z]\w*+(?<!_)
          | (?:[a-z]{{2,}}+|[A-Z][a-z]{{3,}}+)(?:[A-Z][a-z]++)++\d*+)\b(?:{_ARGUMENTS})?
      | \b\p{{Lu}}\w{{1,10}}+(?:\+\w{{1,10}}+)++                   # Keys, as in Ctrl+S.
      | (?<![\w.,])\d++(?:\.\d++)?(?:[′″]|['"](?<!(?:^|\W)['"‘“]\w.{{0,300}}.))  # Feet and inches.
        (?:\d++["″])?(?!\w)
      | {_ALONE}\+\d{{1,3}}(?:[ \-](?:\(\d++\)|\d{{1,4}}+)){{3,6}}+(?!\w)  # Telephones.
      | {_ALONE}[a-z](?=\ ?[<=>≤≥]\ ?-?\.?\d)                      # Variables, as in p < 0.05.
      | \(&\w\) | \({{3,}}+ | \){{3,}}+ | \[\] | \|{{2,}}+
      | (?=\p{{Emoji_Presentation}})\X
    )
    | (?P<argument>\{{\}}
      | (?<!\d)%(?:{_PERCENT_NAME}|[_^:][A-Za-z]|q[sDET]|[EO][a-zA-Z](?![a-z])|{_CONVERSION})
    ))
    """,
    regex.VERBOSE,
)
_TOUCHING = rf"[{UNSPACED}\p{{Hangul}}ー]"  # A letter that needs no space beside a mark.
EMPHASIS = regex.compile(
    rf"(?=[*_~])(?:(?<![\w*~\\/=.]|[$%]\{{)|(?<={_TOUCHING})(?!_|\*\d))"
    r"(?!__[a-z]\w*__|\*\.\w|\*\|[\w:]{1,60}\|\*)(\*{1,3}+|_{1,3}+|~~)(?=\S)"
    rf".{{1,500}}?(?<=[^\s*_\\/])(\1)(?:(?![\p{{L}}\d])|(?<!_)(?={_TOUCHING})|(?<={_TOUCHING}[*~]++))"
)
_LINE_END = r"[\n\r\t\v\f\x1c-\x1e\x85\u2028\u2029]|\\[nrt]"
_LINE_MARKS = r"(?:(?:\#{1,6}|>+|[-*+•‣◦–—]|\d{1,3}[.)]|\[[ xX]\]|\.\. [\w\-]{1,30}::) ++)"
BREAK = regex.compile(
    rf"(?=\A|[^\w ]|  | [^\w]| \Z)(?:\A(?:\s*+{_LINE_MARKS}++|\s++)"
    r"|(?<![: ])\.? ?::(?=[^\S\n]*+(?:\Z|\n))"  # Before a literal block of reStructuredText.
    rf"|(?:(?<! ) ++)?(?:(?:{_LINE_END})\s*+)++{_LINE_MARKS}*+"
    r"|(?<!\s)\s++\Z|  ++)"
)
_SELECTOR = r"\s*+(?:=?[\w.\-]{1,60}+)\s*+\{"
ICU_TOKEN = regex.compile(
    rf"""(?P<choice>\{{\s*+[\w.\-]{{1,100}}+\s*+,\s*+(?P<type>plural|selectordinal|select)\s*+,
            (?:\s*+offset:\s*+\d++)?{_SELECTOR})
       | (?P<quoted>'[{{}}\#][^']{{0,200}}+')
       | (?P<opening>\{{) | (?P<closing>\}}) | \#""",
    regex.VERBOSE,
)
AFTER_BRANCH = regex.compile(rf"\}}(?:(?P<next>{_SELECTOR})|\s*+\}})?")
