"""Programs' syntax and other writing systems come through a translation."""

import random
import sys

import pytest

from benchmarks.slow_texts import FRAGMENTS, RepeatedText
from onlinemt.protection.contents import lost_numbers, protected_text
from onlinemt.protection.masks import with_needed_spans
from onlinemt.protection.numbers.formats import NumberFormats
from onlinemt.protection.source import ModelTraits, ProtectedSource
from onlinemt.protection.spans import find_spans, is_plain
from onlinemt.text.tokens import CODE, tokenize


def protected(source, languages="en es"):
    return ProtectedSource(source, ModelTraits(*languages.split()))


@pytest.mark.parametrize(
    "piece",
    [
        *("%count%", "%item.name%", "%%total%%", "%#@houses@", "%2$#@cities@", "%1!s!", "%[2]d"),
        *("%<name>s", "%<PRIu64>", "*|FNAME|*", "#NAME#", "@name@", "$t(a.b)", "\\(user.name)"),
        *("|product|", "|long name|_", "[1]_", "[#note]_", "\\ref{sec:a}", "@code{ls -l}"),
        *("L<perlfunc/open>", "C<< $a->b >>", "E<lt>", "B<ls>(1)", "[img]a b[/img]"),
        *("yyyy-MM-dd", "EEEE, MMMM d", "d MMM y 'at' HH:mm", "Y-m-d H:i:s", "M/d/yy"),
        *("%page", "%link", "%site_name", "%First Name%", "[user:name]", "[% a.b | html %]", "$1"),
        *("%%first name%%", "[[Help:Main page]]", "@open-house", "#new-users", ":red-house:"),
        '[gallery id="1"]',
    ],
)
@pytest.mark.parametrize("sentence", ["{}", "Use {} a lot.", "Use ({})."])
def test_it_is_protected_whole(sentence, piece):
    assert protected_text(sentence.format(piece)) == [piece]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("B<A I<b c>> d", ["B<", "I<", ">", ">"]),
        ("Plan B<1/> is I<b>t</b>", ["<1/>", "<b>", "</b>"]),
        (
            "[b]Go[/b] [url=a]on[/url] [red]now[/]",
            ["[b]", "[/b]", "[url=a]", "[/url]", "[red]", "[/]"],
        ),
        ("\x1b[1;31mError:\x1b[0m late", ["\x1b[1;31m", "\x1b[0m"]),
        ("\\033[1mGo\\033[0m \\fBon\\fR", ["\\033[1m", "\\033[0m", "\\fB", "\\fR"]),
        ("An \\emph{old \\ref{a} law}", ["\\emph{", "\\ref{a}", "}"]),
        ("EEEE, MMMM d, h:mm a", ["EEEE, MMMM d, h:mm a"]),
        ("Like this::", ["::"]),
        ("%dh%dm, %d%% and %s%s", ["%d", "%d", "%d%%", "%s%s"]),
        ("%dms, %lldth and %s or 5%", ["%d", "%lld", "%s"]),
        ("$2 gave $1 to $3.", ["$2", "$1", "$3"]),
        ("It cost $5, US$1, $1.50, $1,000, $1-2 or $1 million.", []),
        ("See [[Special:Log|the log]] in File -> Open", ["[[Special:Log|", "]]", "->"]),
        ("It [sic] is [see below] 5%of 6%, a|b|c, § 3a, del EEE y a la vez.", []),
        ("请访问https://a.org/b，然后删除user_id字段。", ["https://a.org/b", "user_id"]),
        ("见https://a.org/wiki/北京。", ["https://a.org/wiki/北京"]),
        ("See https://a.org/北京 for more news", ["https://a.org/北京"]),
        ("C:\\Users\\太郎\\a.txtを%(名前)sが削除", ["C:\\Users\\太郎\\a.txt", "%(名前)s"]),
        ("ana@a.org에서 config.json을", ["ana@a.org", "config.json"]),
        ("这是**用户**的", ["**", "**"]),
    ],
)
def test_marks_are_protected_and_their_words_are_not(text, pieces):
    assert protected_text(text) == pieces


def test_colours_around_a_whole_text_need_no_masks():
    source = protected("\x1b[32mIt is done.\x1b[0m")
    assert (source.text, source.restore("Hecho.")) == ("It is done.", "\x1b[32mHecho.\x1b[0m")


@pytest.mark.parametrize("answer", ["Ainsi", "Ainsi :", "Ainsi."])
def test_two_colons_take_the_place_of_an_answers_last_mark(answer):
    assert protected("Thus::").restore(answer) == with_needed_spans("Thus::", answer) == "Ainsi::"


def test_a_service_cannot_translate_a_date_pattern():
    source = ProtectedSource("d MMM yyyy", ModelTraits("en", "es", takes_masks=False))
    assert source.restore("d MMM aaaa") == "d MMM yyyy"


def test_a_backtick_that_opens_a_quotation_opens_no_code():
    source = "Move `%s' to the `new place', not `here'."
    assert protected(source).text == "Move '%s' to the 'new place', not 'here'."
    assert with_needed_spans(source, "Mueva «%s».") == "Mueva «%s»."
    code = ["`echo 'a'`", "`'b'`", "`c`"]
    assert protected_text("Run {}, {} or the users' {}.".format(*code)) == code


def test_escaped_apostrophes_are_read_as_plain_ones_and_escaped_again():
    source = protected(r"Don\'t use it", "en fr")
    assert (source.text, source.restore("Ne l'use pas")) == ("Don't use it", r"Ne l\'use pas")


@pytest.mark.parametrize(
    ("source", "answer"), [("It costs $1.", "Coûte 1 $."), ("A [[red wine]]", "Un [[vin rouge]]")]
)
def test_a_service_may_translate_what_only_might_be_a_placeholder(source, answer):
    assert with_needed_spans(source, answer) == answer


def test_a_learner_sees_the_words_that_touch_an_address():
    source = protected("Go to https://a.org/b now.", "en zh")
    _, taught = source.teaching("访问https://a.org/b吧。")
    assert tokenize(taught).words[2:4] == [CODE, "￭吧￭"]
    assert source.restore(taught) == "访问https://a.org/b吧。"


def test_a_lost_placeholder_is_put_back_between_words_of_thai():
    assert protected("Delete all %s", "en th").restore("ลบทั้งหมด") == "ลบทั้งหมด%s"
    assert protected("Delete %s for good", "en th").restore("ลบทั้งหมด") == "ลบ%sทั้งหมด"


@pytest.mark.parametrize(
    ("languages", "source", "shown", "right"),
    [
        ("en zh", "5 million", "5000000", "500万"),
        ("en zh", "$2.5 billion", "$2500000000", "$25亿"),
        ("en ja", "30 thousand", "30000", "3万"),
        ("zh en", "5亿", "500000000", "500 million"),
        ("zh de", "150万", "1500000", "1,5 Millionen"),
        ("zh en", "3万5", "35000", "35,000"),
        ("zh en", "5千万", "50000000", "50 million"),
        ("en zh", "1.5-2 million", "1500000-2000000", "150万-200万"),
        ("zh en", "3-5万", "30000-50000", "30,000-50,000"),
        ("ja en", "1億2,000万", "120000000", "120 million"),
        ("ko en", "3만5000", "35000", "35,000"),
        ("zh en", "5千克", "5", "5 kilograms"),
        ("ar en", "٣٫٥٪", "3.5%", "3.5%"),
        ("ja en", "１，２００", "1,200", "1,200"),
    ],
)
def test_a_number_keeps_its_value_in_the_targets_way(languages, source, shown, right):
    number = protected(source, languages)
    assert (number.text, number.restore(shown)) == (shown, right)
    assert lost_numbers(source, right, *languages.split()) == []
    assert number.teaching(right) == (shown, shown)


def test_another_value_in_other_digits_or_scales_is_found():
    assert lost_numbers("5 million", "5万", "en", "zh") and lost_numbers("7", "٨", "en", "ar")


def test_digits_are_the_engines_until_a_post_edit_has_others():
    source, formats = protected("Delete 17", "en ar"), NumberFormats("en", "ar")
    assert [source.restore(f"احذف {n}", formats) for n in ("17", "١٧")] == ["احذف 17", "احذف ١٧"]
    assert formats.may_learn_from("Add 3")
    formats.learn("Add 3", "أضف ٣")
    assert source.restore("احذف 17", formats) == "احذف ١٧"


@pytest.mark.parametrize(
    ("languages", "source", "answer", "right"),
    [
        ("en es", "Add 5 µl, 10 µg, 2 ml.", "Μl pon 5, 10, 2 µg ml.", "Pon 5 µl, 10 µg, 2 ml."),
        ("en es", "Add 5 g, 2 mol", "Pon 5 G, mol 2", "Pon 5 g, 2 mol"),
        ("en es", "1 to 2 million", "1 a 2 millones", "1 a 2 millones"),
        ("en es", "Give 3 mg/kg daily", "Dé 3 al día mg/kg", "Dé 3 mg/kg al día"),
        ("en es", "Add 5 µl", "Pon 5 microlitros", "Pon 5 microlitros"),
        ("ru en", "Ещё 5 км", "Another 5 км", "Another 5 km"),
        ("ru en", "В 2020 г.", "In 2020.", "In 2020."),
        ("zh en", "好。再试，快", "Good.Try again，fast", "Good. Try again, fast"),
        ("en ja", "Good. Again.", "良い。 再度。", "良い。再度。"),
        ("en tr", "LINUX CONTACT", "Linux iletişim", "LINUX İLETİŞİM"),
        ("en tr", "Go.\nContact", "Git.\niletişim", "Git.\nİletişim"),
    ],
)
def test_an_answer_is_mended(languages, source, answer, right):
    assert protected(source, languages).restore(answer) == right


def random_texts(count):
    rng, fragments = random.Random(0), FRAGMENTS + [*"   jYFhΣé", "ab", "’s", " 000"] * 3
    return ("".join(rng.choices(fragments, k=rng.randint(1, 7))) for _ in range(count))


def test_a_text_that_looks_plain_has_no_spans():
    plain = list(filter(is_plain, random_texts(10_000)))
    assert len(plain) > 500 and [text for text in plain if find_spans(text)] == []


def test_plain_words_are_tokenised_as_any_others():
    for text in random_texts(3_000):  # The brace makes the tokeniser read the text as a whole.
        if "{" not in text and text == text.strip():
            assert tokenize(text) == tuple(side[:-1] for side in tokenize(f"{text} {{"))


def calls(text, length):
    """Count the calls of functions that handling a text takes."""
    events = []
    sys.setprofile(lambda *_: events.append(None))
    try:
        text.handle(length)
    finally:
        sys.setprofile(None)
    return len(events)


@pytest.mark.parametrize("seed", range(40))
def test_random_syntax_takes_steps_in_proportion_to_its_length(seed):
    text = RepeatedText.random(random.Random(seed))
    text.handle(50)  # This loads the languages' data.
    assert calls(text, 1_200) < 6 * calls(text, 300)
