from onlinemt.scoring.totals import score_segment
from simulator.analysis.figures import Figures
from simulator.analysis.rows import Row
from simulator.analysis.spread import Spread


def row(who, source, clean, shown=None, wrote=None, baseline=None, profile="team"):
    shown, baseline = shown or clean, baseline or clean
    return Row.scored(
        score_segment(baseline, shown, wrote or clean),
        translator=who,
        kind=f"{who}'s",
        profile=profile,
        seq=0,
        mode="full",
        source=source,
        baseline=baseline,
        suggestion=shown,
        reference=wrote or clean,
        clean=clean if wrote else None,
    )


def carried(*rows):
    return [list(errors) for _, errors in Spread(Figures(rows)).exposed]


PLANTED = row("eve", "the virus", "el virus", wrote="el gato")


def test_an_error_counts_in_a_colleagues_later_suggestion():
    echo = row("ana", "a virus", "un virus", shown="un Gato.")
    assert carried(echo, PLANTED, echo) == [[], ["gato"]]
    assert Spread(Figures([echo, PLANTED, echo])).table()["rows"] == [["eve's", 1, 2, 1, "gato"]]


def test_a_word_of_the_baseline_or_the_clean_reference_is_no_error():
    in_baseline = row("ana", "a virus", "un virus", shown="un gato", baseline="el gato")
    assert carried(PLANTED, in_baseline, row("ana", "a cat", "un gato", baseline="?")) == [[], []]


def test_the_teachers_own_suggestions_and_other_profiles_do_not_count():
    own = row("eve", "a virus", "un virus", shown="un gato")
    stranger = row("ana", "a virus", "un virus", shown="un gato", profile="other")
    assert carried(PLANTED, own, stranger) == []


def test_whoever_only_leaves_an_error_in_is_no_bad_teacher():
    lazy = row("bo", "a virus", "un virus", shown="un gato", wrote="un gato")
    assert carried(PLANTED, lazy, lazy) == [["gato"], ["gato"]]


def test_a_word_that_was_also_used_rightly_is_blamed_by_its_source():
    honest = row("ana", "the cat", "el gato")
    others = 6 * [row("ana", "the law", "la ley")]  # They make "the" a common word.
    kitten = row("ana", "the small cat", "el minino", shown="el gato")
    virus = row("ana", "the small virus", "el virus", shown="el gato")
    assert carried(*others, honest, PLANTED, kitten, virus)[-2:] == [[], ["gato"]]
