import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.engines.post_editing.precedents import Precedents
from onlinemt.engines.post_editing.rules import Change, RuleBook, TokenizedText

texts = st.lists(st.sampled_from([*"ab 1,.«» '\xa0\n東京", "le ", "GB", "<s>"]), max_size=12).map(
    "".join
)
sentences = (
    st.lists(st.sampled_from("abcd"), min_size=1, max_size=7).map(" ".join).map(TokenizedText.of)
)


def after_learning(taught, post_edit, text):
    book, draft = RuleBook(), TokenizedText.of(text)
    book.add(TokenizedText.of(taught), TokenizedText.of(post_edit))
    return {draft.changed({c: rules[0].wording}) for c, rules in book.proposals(draft).items()}


@given(st.one_of(texts, st.text()))
def test_a_draft_without_changes_is_the_text(text):
    assert TokenizedText.of(text).changed({}) == text


@pytest.mark.parametrize(
    ("taught", "post_edit", "text", "expected"),
    [
        ("Ouvrez l'eBook", "Ouvrez l'e-book", "Voir le eBook.", "Voir le e-book."),
        ("sur l'appli", "sur la page", "De l'appli, oui", "De la page, oui"),
        ("la Appli", "l'application", "Sur la Appli ?", "Sur l'application ?"),
        ('Di "sí," y ya', 'Di "sí" y ya', 'Di "no," y ya', 'Di "no" y ya'),
        ("Attendons ", "Attendons.", "Merci ", "Merci. "),
        ("Ça va ?", "Ça va\xa0?", "Et vous ?", "Et vous\xa0?"),
        ("mit 8GB RAM", "mit 8 GB RAM", "mit 128GB SSD", "mit 128 GB SSD"),
        ("um 2.1 GHz", "um 2,1 GHz", "um 3.40 GHz", "um 3,40 GHz"),
        ("請打開文件。", "請打開檔案。", "刪除文件嗎？", "刪除檔案嗎？"),
        ("Por favor, abra", "abra", "Por favor, cierre", "cierre"),
    ],
)
def test_a_change_is_spaced_as_its_new_place_needs(taught, post_edit, text, expected):
    assert expected in after_learning(taught, post_edit, text)


def test_no_rule_changes_a_number():
    assert after_learning("Tome 5 gotas", "Tome 50 gotas", "Beba 5 gotas") == set()
    assert after_learning("Tome 5 gotas", "Tome cinco gotas", "Beba 7 gotas") == set()


@given(texts, texts, texts)
def test_a_change_lies_inside_its_draft(taught, post_edit, text):
    book, draft = RuleBook(), TokenizedText.of(text)
    book.add(TokenizedText.of(taught), TokenizedText.of(post_edit))
    assert all(0 < start <= end < len(draft.keys) for start, end, _ in book.proposals(draft))


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=3), sentences, sentences)
def test_precedents_are_those_that_a_plain_search_finds(segments, draft, new):
    precedents, keys, expected = Precedents(), tuple(new.keys[1:-1]), []
    for age, (earlier, post_edit) in zip(range(len(segments), 0, -1), segments, strict=True):
        precedents.add(earlier, earlier, post_edit)
        places = [k for k, key in enumerate(earlier.keys) if key == draft.keys[1]]
        gains = earlier.gains([Change(k, k + 1, keys) for k in places], post_edit)
        expected += [(age, gain) for gain in gains]
    found = precedents.of(draft, draft, [Change(1, 2, keys)])[0][0]
    assert list(zip(found["age"], found["gain"], strict=True)) == expected[::-1]
