import pytest

from onlinemt import Profile
from onlinemt.checks import Checker
from onlinemt.protection.contents import lost_numbers
from onlinemt.protection.numbers.formats import NumberFormats
from onlinemt.protection.numbers.repair import SourceNumbers

KEPT = [
    ("1,200.50 euros", "1.200,50 €", "es"),
    ("3 billion", "3 000 millones", "es"),
    ("$2.5bn", "2,5 milliards de dollars", "fr"),
    ("4 trillion", "4 Billionen", "de"),
    ("3 billion", "30億", "ja"),
    ("7:15 p.m.", "19 h 15", "fr"),
    ("11/30/2024", "30.11.2024", "de"),
    ("11/30/2024", "30 de noviembre de 2024", "es"),
    ("1 May, Article 1", "le 1er mai, article premier", "fr"),
    ("in 2019-20", "en 2019-2020", "es"),
    ("5 of 100", "5 100", "xx"),
    ("60 mph", "60 mi/h", "es"),
]


@pytest.mark.parametrize(("source", "translation", "language"), KEPT)
def test_a_number_that_has_its_value_is_left_alone(source, translation, language):
    assert lost_numbers(source, translation, "en", language) == []
    assert SourceNumbers(source, "en", language).restore(translation) == translation


@pytest.mark.parametrize(
    ("source", "wrong", "right", "language"),
    [
        ("It is -300.", "Es 300.", "Es -300.", "es"),
        ("It is 300.", "Es -300.", "Es 300.", "es"),
        ("Take 5 mg.", "Tome 715 mg.", "Tome 5 mg.", "es"),
        ("$40 billion", "40 millones de dólares", "40 mil millones de dólares", "es"),
        ("2 billion people", "2 Billionen Menschen", "2 Milliarden Menschen", "de"),
        ("1 billion", "1 billion", "1 milliard", "fr"),
        ("3 billion", "3 billion", "30億", "ja"),
        ("30 miles", "30 kilómetros", "30 millas", "es"),
        ("30 miles", "30 km", "30 Meilen", "de"),
        ("70 °F", "70 °C", "70 °F", "fr"),
        ("It is $5.", "Son 5 euros.", "Son 5 dólares.", "es"),
        ("At 7:15 p.m.", "A las 7:15.", "A las 19:15.", "es"),
        ("Law 2016/679", "Ley 2016 / 679", "Ley 2016/679", "es"),
        ("See 2 laws.", "Vea leyes.", "Vea 2 leyes.", "es"),
        ("See it (p. 29).", "Voir (p.", "Voir (p. 29).", "fr"),
    ],
)
def test_one_that_has_not_is_mended(source, wrong, right, language):
    assert lost_numbers(source, wrong, "en", language)
    assert SourceNumbers(source, "en", language).restore(wrong) == right


def test_figures_replace_a_number_in_words_but_no_article_far_from_it():
    numbers = SourceNumbers("Wait 2 days for a list of all that is on page 1 today.", "en", "fr")
    restored = numbers.restore(
        "Attendez deux jours une liste de tout ce qui est à la page ce jour."
    )
    assert restored.startswith("Attendez 2 jours une liste") and " 1 " in restored


@pytest.mark.parametrize(
    ("taught", "source", "expected"),
    [
        ([], "1,200.50 at 11/30/2024", "1,200.50 at 11/30/2024"),
        ([("1,200.50", "1.200,50")], "of 1,234,567.8 and 0.5", "of 1.234.567,8 and 0,5"),
        ([("2.5%", "2,5 %")], "of 1,200 and 7%", "of 1.200 and 7 %"),
        (
            [("12,000", "12 000"), ("1,500", "1500")],
            "2,500 or 25,000 in 2024",
            "2500 or 25 000 in 2024",
        ),
        ([("2.5%", "2,5%")], "See section 3.5 of Python 3.9.", "See section 3.5 of Python 3.9."),
        ([("2.5%", "2,5%"), ("new in 3.5", "en 3.5")], "in 3.6, at 1.5%", "in 3.6, at 1,5%"),
        ([("2.5%", "2,5%"), ("3.5%", "3.5%")], "at 1.5%", "at 1.5%"),
        ([("2.5%", "7,5 %")], "at 1.5%", "at 1.5%"),
        ([("3 billion", "3 000 millones")], "1.5 billion", "1 500 millones"),
        ([("11/30/2024", "30.11.2024")], "1/2/2025 or 31/12/2025", "2.1.2025 or 31.12.2025"),
        ([("2024-03-15", "15/3/2024")], "2021-12-01", "1/12/2021"),
        ([("11/30/2024", "2024-11-30"), ("1/1/2020", "2020-01-01")], "3/4/2025", "2025-03-04"),
        ([("3:30 p.m.", "15 h 30")], "at 9:05 a.m. today", "at 9 h 05 today"),
        ([("3:30 p.m.", "3:30 p. m.")], "at 9 a.m. today", "at 9:00 a. m. today"),
    ],
)
def test_formats_follow_the_post_edits(taught, source, expected):
    formats = NumberFormats("en", "es")
    for pair in taught:
        formats.learn(*pair)
    assert SourceNumbers(source, "en", "es").restore(source, formats) == expected


def test_a_profile_keeps_its_formats_and_forgets_them(toy_model):
    profile, source = Profile(toy_model), "The law needs 2,400.75 today."
    profile.apply(profile.study_pair("The budget is 1,200.50 now.", "Es 1.200,50 ahora.", "ana"))
    assert "2.400,75" in Profile.from_bytes(toy_model, profile.to_bytes()).translate(source).text
    profile.forget("ana")
    assert "2,400.75" in profile.translate(source).text


@pytest.mark.parametrize("mode", ["grow", "full"])
def test_a_pair_whose_sides_differ_in_value_teaches_no_pattern(toy_model, mode):
    profile = Profile(toy_model, mode)
    for noun, miles, km in ("law", 30, 48), ("file", 5, 8):
        suggestion = profile.translate(f"The {noun} needs {miles} miles.")
        profile.learn(suggestion, suggestion.text.replace(f"{miles} millas", f"{km} km"))
    assert "km" not in profile.translate("The law needs miles.").text
    assert "12 millas" in profile.translate("The law needs 12 miles.").text
    assert profile.terms() == []


EQUIVALENTS = [
    ("ja en", "6月1日に支給", "Paid on June 1"),
    ("ja en", "7月1日～9月30日", "July 1st to September 30th"),
    ("ja en", "令和３年４～８月分", "April to August 2021"),
    ("ja en", "2020年4月1日まで", "By 2020-04-01"),
    ("ja en", "午前9時から午後5時30分", "9:00 a.m. to 5:30 p.m."),
    ("ja en", "246万9千円", "2,469,000 yen"),
    ("ja en", "3割引", "30% off"),
    ("ja en", "TEL972-3199", "TEL 972-3199"),
    ("zh en", "民国110年3月5日下午3点半", "March 5, 2021, 3:30 p.m."),
    ("zh en", "打8折", "20% off"),
    ("zh en", "三百万用户", "3 million users"),
    ("ko en", "3월 5일 오후 2시 15분", "March 5, 2:15 p.m."),
    ("th en", "พ.ศ. 2567", "In 2024"),
    ("vi en", "Ngày 5 tháng 3", "March 5"),
    ("es en", "A las 6 de la tarde", "At 6 p.m."),
    ("ru en", "В 7:30 вечера", "At 7:30 p.m."),
    ("de en", "27.8.2020, 24 V", "2020-8-27, 24VDC"),
]


@pytest.mark.parametrize(
    ("languages", "source", "translation"),
    [
        *EQUIVALENTS,
        *((" ".join(pair.split()[::-1]), back, there) for pair, there, back in EQUIVALENTS),
        ("en ja", "From November 2019", "令和元年11月以降"),
        ("en ja", "Due on 4/1", "4月1日まで"),
        ("es en", "En 1994/1999", "In 1994-1999"),
        ("es en", "Un plazo de 4 años", "A four-year term"),
    ],
)
def test_another_way_to_write_a_number_is_left_alone(languages, source, translation):
    numbers = SourceNumbers(source, *languages.split())
    assert numbers.restore(translation) == translation
    assert not list(Checker(source, *languages.split())(translation))


@pytest.mark.parametrize(
    ("languages", "source", "translation"),
    [("ja en", "児童1人当たり", "Per child"), ("en ja", "COVID-19 vaccine", "新型コロナワクチン")],
)
def test_a_number_that_may_rightly_go_is_only_warned_of(languages, source, translation):
    assert SourceNumbers(source, *languages.split()).restore(translation) == translation
    assert [each.check for each in Checker(source, *languages.split())(translation)] == ["numbers"]


@pytest.mark.parametrize(
    ("languages", "source", "wrong"),
    [
        ("ja en", "6月1日", "June 2"),
        ("ja en", "令和3年", "2020"),
        ("ja en", "3時間", "15 hours"),
        ("en ja", "At 5:30 p.m.", "午後5時20分"),
        ("es en", "A las 6 de la mañana", "At 6 p.m."),
        ("en ja", "At 5 p.m.", "午前5時"),
        ("en ja", "3 files", "十三のファイル"),
        ("en es", "Take 12 mg of B12", "Tome B12"),
        ("en es", "Take 4 on 2020-04-01", "Tome el 2020-04-01"),
        ("en es", "5 mg or 5 ml", "5mg"),
    ],
)
def test_a_changed_number_is_still_found(languages, source, wrong):
    assert "numbers" in [each.check for each in Checker(source, *languages.split())(wrong)]


@pytest.mark.parametrize(
    ("language", "post_edit"), [("ja", "午後5時30分に"), ("es", "A las 5:30 de la tarde")]
)
def test_a_time_with_words_is_taught_whole_and_stays_whole(language, post_edit):
    numbers, formats = SourceNumbers("At 5:30 p.m.", "en", language), NumberFormats("en", language)
    assert numbers.teaching(post_edit)[1] == []
    for taught in post_edit, "17:30":
        formats.learn(numbers.text, taught)
        assert numbers.restore(post_edit, formats) == post_edit
