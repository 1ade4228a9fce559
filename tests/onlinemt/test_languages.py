import pytest

from onlinemt.scoring.bleu import score
from onlinemt.text.languages import primary


@pytest.mark.parametrize(
    ("code", "language"),
    [("spa", "es"), ("GER", "de"), ("deu-CH", "de"), ("cmn_Hans", "zh"), ("ast", "ast")],
)
def test_three_letter_codes(code, language):
    assert primary(code) == language


@pytest.mark.parametrize(("code", "short"), [("zho", "zh"), ("jpn_Jpan", "ja"), ("tha", "th")])
def test_text_without_spaces_is_scored_alike_under_either_code(code, short):
    texts = "会議は今日終了しました", "会議は昨日終了しました"
    assert score(*texts, code) == score(*texts, short) != score(*texts, "en")
