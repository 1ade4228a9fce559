"""Tiny models of the architectures that people use, which translate a toy language word by word."""

import io
import json
from itertools import product
from string import ascii_lowercase

import sentencepiece
import torch
import transformers

WORDS = {
    "en": ["red", "green", "house", "cat", "sees", "small"],
    "fr": ["rouge", "vert", "maison", "chat", "voit", "petit"],
    "de": ["rot", "grün", "haus", "katze", "sieht", "klein"],
}
LONG_CODES = {"en": "eng", "fr": "fra", "de": "deu"}
WIDTH = 48
MOST_STEPS, LEAST_PROBABILITY = 2000, 0.95
BART_SIZES = {
    "d_model": WIDTH,
    "max_position_embeddings": 64,
    "dropout": 0.0,
    "init_std": 0.1,
    **{
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (
            ("layers", 2),
            ("attention_heads", 2),
            ("ffn_dim", 70),
            ("layerdrop", 0.0),
        )
    },
}
T5_SIZES = {"d_model": WIDTH, "d_kv": 20, "d_ff": 70, "num_layers": 2, "num_heads": 2}


def pieces(path, languages, kind="bpe"):
    """Train SentencePiece, and return its pieces."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([word for code in languages for word in WORDS[code]] + ["a."]),
        model_writer=model,
        model_type=kind,
        vocab_size=100,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return [processor.id_to_piece(number) for number in range(3, len(processor))]


def numbered(path, names):
    path.write_text(json.dumps({name: k for k, name in enumerate(dict.fromkeys(names))}))
    return str(path)


def marian(folder, source="eng", target="mul", tokens=(">>fra<<", ">>deu<<")):
    sides = pieces(folder / "source.spm", ["en"]) + pieces(folder / "target.spm", ["fr", "de"])
    tokenizer = transformers.MarianTokenizer(
        str(folder / "source.spm"),
        str(folder / "target.spm"),
        numbered(folder / "vocab.json", ["</s>", "<unk>", *tokens, *sides, "<pad>"]),
        source_lang=source,
        target_lang=target,
    )
    config = transformers.MarianConfig(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        decoder_start_token_id=tokenizer.pad_token_id,
        activation_function="swish",
        scale_embedding=True,
        **BART_SIZES,
    )
    return tokenizer, config


def marian_with_two_vocabularies(folder):
    """As OPUS-MT's `sepvoc` models are. A special token of the source has a word's number."""
    sides = {
        "vocab": [">>fra<<", ">>deu<<", *pieces(folder / "source.spm", ["en"])],
        "target_vocab": pieces(folder / "target.spm", ["fr", "de"]),
    }
    files = [numbered(folder / f"{n}.json", ["</s>", "<unk>", *sides[n], "<pad>"]) for n in sides]
    models = [str(folder / f"{side}.spm") for side in ("source", "target")]
    tokenizer = transformers.MarianTokenizer(*models, *files, separate_vocabs=True)
    pad = tokenizer.target_encoder["<pad>"]
    config = transformers.MarianConfig(
        vocab_size=pad + 1,
        share_encoder_decoder_embeddings=False,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        **BART_SIZES,
    )
    return tokenizer, config


def mbart50(folder):
    pieces(folder / "sentencepiece.bpe.model", WORDS, "unigram")
    tokenizer = transformers.MBart50Tokenizer.from_pretrained(folder)
    options = {"decoder_start_token_id": 2, "scale_embedding": True} | BART_SIZES
    return tokenizer, transformers.MBartConfig(vocab_size=len(tokenizer), **options)


def madlad(folder):
    """Its language tokens are ordinary pieces, and its decoder starts with `<unk>`."""
    words = [f"▁{word}" for words in WORDS.values() for word in words]
    names = ["<unk>", "<s>", "</s>", "<2de>", "<2fr>", "▁", *words, *ascii_lowercase]
    tokenizer = transformers.T5Tokenizer([(n, -1.0) for n in names], pad_token="<s>", extra_ids=0)
    config = transformers.T5Config(
        vocab_size=len(names),
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        decoder_start_token_id=0,
        pad_token_id=1,
        eos_token_id=2,
        **T5_SIZES,
    )
    return tokenizer, config


def m2m100(folder):
    own = pieces(folder / "pieces.model", WORDS)
    numbers = numbered(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *own])
    tokenizer = transformers.M2M100Tokenizer(numbers, str(folder / "pieces.model"))
    size = max(tokenizer.lang_token_to_id.values()) + 9  # As in the real one, some are unused.
    return tokenizer, transformers.M2M100Config(vocab_size=size, **BART_SIZES)


def nllb(folder):
    pieces(folder / "sentencepiece.bpe.model", WORDS)
    codes = [f"{code}_Latn" for code in LONG_CODES.values()]
    tokenizer = transformers.NllbTokenizer.from_pretrained(folder, extra_special_tokens=codes)
    config = transformers.M2M100Config(vocab_size=len(tokenizer), **BART_SIZES)
    return tokenizer, config


def framed(tokenizer, source, target, language):
    """The tokens of a pair, as each model's documentation says to make them."""
    if isinstance(tokenizer, transformers.MarianTokenizer):
        source = f">>{LONG_CODES[language]}<< {source}"
    elif isinstance(tokenizer, transformers.M2M100Tokenizer):
        tokenizer.src_lang, tokenizer.tgt_lang = "en", language
    else:
        tokenizer.src_lang, tokenizer.tgt_lang = "eng_Latn", f"{LONG_CODES[language]}_Latn"
    return tokenizer(source, text_target=target)


def train(model, tokenizer):
    """From English to French and German, until every token of every two-word pair is likely.

    After a fixed number of steps, what a model knows would depend on the processor's rounding.
    """
    pairs = [
        framed(tokenizer, *(f"{WORDS[code][a]} {WORDS[code][b]}" for code in ("en", to)), to)
        for a, b in product(range(len(WORDS["en"])), repeat=2)
        for to in ("fr", "de")
    ]
    inputs, labels = (
        torch.tensor([pair[key] for pair in pairs]) for key in ("input_ids", "labels")
    )
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(MOST_STEPS):
        output = model(input_ids=inputs, labels=labels)
        probabilities = output.logits.softmax(-1).gather(-1, labels[..., None])
        if probabilities[:, -3:].min() > LEAST_PROBABILITY:  # A language token is given, not known.
            return
        optimizer.zero_grad()
        output.loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    raise AssertionError("The tiny model did not learn its language.")


def build(kind, folder, is_trained=False, **options):
    """Save a model in `folder`, and return its tokenizer."""
    torch.manual_seed(0)
    tokenizer, config = kind(folder, **options)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if is_trained:
        train(model, tokenizer)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return tokenizer


def untrained(architecture, **options):
    """Its biases and gains are random too, so that leaving one out would show."""
    torch.manual_seed(0)
    sizes = T5_SIZES if architecture.endswith("t5") else BART_SIZES
    special = {"pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
    config = transformers.AutoConfig.for_model(
        architecture, **{"vocab_size": 100} | special | sizes | options
    )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    for name, tensor in model.state_dict().items():
        if "norm" in name or "bias" in name:
            tensor += 0.3 * torch.randn_like(tensor)
    return model
