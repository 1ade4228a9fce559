import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.scoring.bleu import bleu_metric, bleu_words

PARTS = [*"ab3.,-( \n\t\u00a0好", "&amp;", "&lt;", "<skipped>"]


@pytest.mark.parametrize("language", ["es", "zh", "ja"])
@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
def test_the_words_are_those_of_sacrebleu_on_the_whole_text(language, text):
    assert bleu_words(text, language) == bleu_metric(language).tokenizer(text.rstrip()).split()
