import msgspec
import pytest

from onlinemt import InputError
from onlinemt.neural.languages import Direction, best_code
from tests.onlinemt.neural.fakes import DESCRIPTION, vocabulary

END = DESCRIPTION.end


def frame(source, target, tokens="", **fields):
    """With the language tokens by name."""
    numbers = {name: 100 + k for k, name in enumerate(tokens.split())}
    model = msgspec.structs.replace(DESCRIPTION, language_tokens=numbers, **fields)
    names = {number: name for name, number in numbers.items()}
    found = Direction("model", model, source, target).frame(vocabulary(), None)
    return [[names.get(token, token) for token in part] for part in found]


@pytest.mark.parametrize(
    ("own", "asked", "is_accepted"),
    [
        ("en es", "en-GB es_MX", True),
        ("eng spa", "en es", True),
        ("en es", "eng spa", True),
        ("eng spa", "es en", False),
        ("eng deu", "en fr", False),
        ("en de", "eng fra", False),
        ("zho eng", "zh-TW en", True),
        ("no en", "nb en", True),
        ("en ceb", "en fr", False),
        ("fr+es en", "es en", True),
        ("fr+es en", "it en", False),
        ("roa eng", "it en", True),
        ("mul eng", "ja en", True),
        ("ROMANCE en", "it de", False),
    ],
)
def test_a_models_own_languages_are_checked(own, asked, is_accepted):
    fields = dict(zip(("source_language", "target_language"), own.split(), strict=True))
    if is_accepted:
        assert frame(*asked.split(), **fields) == [[], [END], [0]]
    else:
        with pytest.raises(InputError, match="model translates"):
            frame(*asked.split(), **fields)


@pytest.mark.parametrize(
    ("tokens", "target", "expected"),
    [
        (">>fra<< >>spa<<", "es", ">>spa<<"),
        (">>fr_CA<< >>fr<< >>fr_BE<<", "fr-CA", ">>fr_CA<<"),
        (">>pt_br<< >>pt<<", "pt", ">>pt<<"),
        (">>pt_br<< >>pt<<", "pt-BR", ">>pt_br<<"),
        (">>cmn_Hans<< >>cmn_Hant<< >>yue<<", "zh", ">>cmn_Hans<<"),
        (">>cmn_Hans<< >>cmn_Hant<< >>yue<<", "zh-TW", ">>cmn_Hant<<"),
        (">>srp_Cyrl<< >>srp_Latn<<", "sr-Latn", ">>srp_Latn<<"),
        ("<2de> <2fr>", "fra", "<2fr>"),
        ("<2zh> <2zh_Hant> <2zh_Latn>", "zh-TW", "<2zh_Hant>"),
        ("<2zh> <2zh_Hant> <2zh_Latn>", "zh", "<2zh>"),
        ("<2sh> <2sr>", "sr@latin", "<2sh>"),
        ("<2en> <2en_xx_simple>", "en-GB", "<2en>"),
        ("<2fa> <2prs>", "prs", "<2prs>"),
        (">>cmn<< >>cmn_Hans<< >>cmn_Hant<< >>zho<<", "zh", ">>cmn_Hans<<"),
        (">>pob<< >>por<<", "pt-BR", ">>pob<<"),
        (">>pob<< >>por<<", "pt-PT", ">>por<<"),
        (">>pob<< >>por<<", "pt", ">>por<<"),
        (">>por<< >>spa<<", "pt-BR", ">>por<<"),
    ],
)
def test_the_targets_token_stands_before_the_source(tokens, target, expected):
    assert frame("en", target, tokens)[0] == [expected]


def test_a_group_of_targets_is_checked_by_its_tokens():
    with pytest.raises(InputError, match="no token for the language de, only fra, spa"):
        frame("en", "de", ">>fra<< >>spa<<", target_language="roa")


def test_a_stray_token_does_not_refuse_the_models_only_target():
    assert frame("en", "de", ">>gsw<<", target_language="deu")[0] == []


def test_a_model_without_tokens_is_not_asked_for_another_script():
    assert frame("en", "sr-Latn", target_language="srp_Latn")[0] == []
    with pytest.raises(InputError, match="writes zho, and not the script of zh-TW"):
        frame("en", "zh-TW", target_language="zho")


@pytest.fixture(params=["nllb", "mbart50"])
def published_codes(request):
    module = f"transformers.models.{request.param}.tokenization_{request.param}"
    return pytest.importorskip(module, reason="the extra `neural` is absent").FAIRSEQ_LANGUAGE_CODES


@pytest.mark.integration
def test_every_published_code_can_be_asked_for(published_codes):
    assert [best_code(code, published_codes) for code in published_codes] == published_codes


@pytest.mark.integration
@pytest.mark.parametrize("published_codes", ["nllb"], indirect=True)
def test_nllbs_varieties(published_codes):
    expected = {
        "prs": "prs_Arab",
        "fa-AF": "prs_Arab",
        "fa": "pes_Arab",
        "fa-IR": "pes_Arab",
        "ps": "pbt_Arab",
        "ps-AF": "pbt_Arab",
        "ko-KR": "kor_Hang",
        "tw": "twi_Latn",
        "ak": "aka_Latn",
        "no": "nob_Latn",
        "ar-EG": "arb_Arab",
        "zh-HK": "zho_Hant",
        "sr": "srp_Cyrl",
        "sr-Latn": None,
        "pa-PK": None,
    }
    assert {code: best_code(code, published_codes) for code in expected} == expected


@pytest.mark.parametrize("pair", [("en", "sr-Latn"), ("sr-Latn", "en")])
def test_nllb_is_refused_a_script_that_it_lacks(pair):
    with pytest.raises(InputError, match=r"no token for the language sr-Latn, only srp_Cyrl\."):
        frame(*pair, "eng_Latn srp_Cyrl", before_source=[100])


def test_nllb_names_each_sides_language():
    found = frame("ar", "zh", "eng_Latn arb_Latn arb_Arab zho_Hans zho_Hant", before_source=[100])
    assert found == [["arb_Arab"], [END], [0, "zho_Hans"]]


def test_the_first_mbart_ends_the_source_and_starts_the_target_with_a_language():
    found = frame("ro", "en", "en_XX ro_RO", after_source=[END, 100], before_target=[101])
    assert found == [[], [END, "ro_RO"], ["en_XX"]]


@pytest.mark.parametrize(("english", "chinese"), [("__en__", "__zh__"), ("en_XX", "zh_CN")])
def test_a_model_with_one_chinese_token_reads_traditional_but_never_writes_it(english, chinese):
    assert frame("zh-TW", "en", f"{english} {chinese}", before_source=[100])[0] == [chinese]
    with pytest.raises(InputError, match="no token for the language zh-TW"):
        frame("en", "zh-TW", f"{english} {chinese}", before_source=[100])
