"""The engine against transformers' `generate`, on tiny checkpoints laid out as published ones."""

import pytest

from onlinemt import InputError
from onlinemt.neural import conversion
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.search import Job

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("own_cache")]
torch = pytest.importorskip("torch", reason="the extra `neural` is absent")
transformers = pytest.importorskip("transformers")
safetensors = pytest.importorskip("safetensors.torch")

# How each family's documentation asks for French: a prefix, or the two sides' languages.
RECIPES = {
    "marian": (">>fra<< ", None, None),
    "marian_with_two_vocabularies": (">>fra<< ", None, None),
    "madlad": ("<2fr> ", None, None),
    "m2m100": ("", "en", "__fr__"),
    "nllb": ("", "eng_Latn", "fra_Latn"),
    "mbart50": ("", "en_XX", "fr_XX"),
}
SOURCES = ["red cat", "small house sees green cat", "house"]


def published(tiny, family, folder, embeddings="decoder"):
    """Save a random model, and return it as it was before transformers could misread it."""
    torch.manual_seed(0)
    tokenizer, config = getattr(tiny, family)(folder)
    config.init_std = 0.3  # Or the tokens are all about as likely, whatever the source.
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    if family == "madlad":
        model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn_like(model.shared.weight))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if family == "madlad":  # Its file has the output embeddings, and one stack's input embeddings.
        left_out = {"shared", "encoder.embed_tokens", "decoder.embed_tokens"}
        left_out.remove(f"{embeddings}.embed_tokens")
        weights = {k: v for k, v in model.state_dict().items() if k[:-7] not in left_out}
        safetensors.save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return model, tokenizer


def generated(model, tokenizer, family, source, beam, length):
    prefix, source_language, target_token = RECIPES[family]
    start = [model.generation_config.decoder_start_token_id]
    if source_language:
        tokenizer.src_lang = source_language
        start.append(tokenizer.convert_tokens_to_ids(target_token))
    inputs = tokenizer(prefix + source, return_tensors="pt")
    names = tokenizer.convert_ids_to_tokens(list(range(len(model.lm_head.weight))))
    if family == "marian_with_two_vocabularies":
        names = list(tokenizer.target_encoder)
    # Only words and the end may be written. No word has one of these marks.
    banned = [k for k, name in enumerate(names) if not name or set(name) & set("<_")]
    banned.remove(tokenizer.eos_token_id)
    output = model.generate(
        **inputs,
        decoder_input_ids=torch.tensor([start]),
        num_beams=beam,
        early_stopping=beam > 1,
        max_new_tokens=min(
            length, getattr(model.config, "max_position_embeddings", 512) - len(start)
        ),
        min_new_tokens=1,
        suppress_tokens=banned,
        renormalize_logits=True,
        forced_eos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
    )
    return inputs["input_ids"][0].tolist(), output[0, len(start) :].tolist()


@pytest.mark.parametrize("family", RECIPES)
def test_the_search_gives_what_generate_gives(tiny, tmp_path, monkeypatch, family):
    monkeypatch.setattr(conversion, "can_quantize", lambda config: False)  # Rounding would differ.
    (folder := tmp_path / "model").mkdir()
    model, tokenizer = published(tiny, family, folder)
    for beam in 1, 4:
        engine = HuggingFace(f"{folder},beam={beam}", "en", "fr")
        for source in SOURCES:
            (sentence,) = engine.sentences(source)
            ((best, *_),) = engine.search([Job(sentence.tokens)])
            length = 3 * len(sentence.tokens) + 10
            expected = generated(model, tokenizer, family, source, beam, length)
            assert (list(sentence.tokens), list(best.tokens)) == expected


@pytest.mark.parametrize("embeddings", ["encoder", "decoder"])
def test_madlads_input_embeddings_are_not_its_output_embeddings(tiny, tmp_path, embeddings):
    from onlinemt.neural.torch_network import load

    expected, _ = published(tiny, "madlad", tmp_path, embeddings)
    found = load(tmp_path).state_dict()
    assert all(torch.equal(found[name], tensor) for name, tensor in expected.state_dict().items())


def test_a_checkpoint_that_lacks_weights_is_refused(tiny, tmp_path):
    published(tiny, "marian", tmp_path)
    weights = safetensors.load((path := tmp_path / "model.safetensors").read_bytes())
    del weights["model.decoder.layers.1.fc1.weight"]
    safetensors.save_file(weights, path, {"format": "pt"})
    with pytest.raises(InputError, match=r"lack model\.decoder\.layers\.1\.fc1"):
        HuggingFace(str(tmp_path), "en", "fr")
