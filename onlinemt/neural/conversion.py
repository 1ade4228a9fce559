"""Writes the folder from which a model starts quickly: its description, subwords and weights."""

import shutil
from pathlib import Path
from typing import Any

import msgspec
import transformers

from onlinemt.errors import InputError
from onlinemt.neural import torch_network
from onlinemt.neural.int8 import quantization
from onlinemt.neural.int8.layers import write_weights
from onlinemt.neural.languages import language_of
from onlinemt.neural.network import DESCRIPTION, Description
from onlinemt.neural.vocabulary import SIDES, TOKENIZER

MOST_POSITIONS = 512  # What T5 and OPUS-MT were trained on.


def convert(origin: Path, revision: str | None, folder: Path) -> None:
    """Convert the transformers model in `origin`, and write the result to `folder`."""
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(origin, trust_remote_code=False)
    model = torch_network.load(origin)
    _write_subwords(tokenizer, folder)
    description = _describe(model, tokenizer, revision)
    if description.is_quantized:
        write_weights(quantization.quantized(model), folder)
    (folder / DESCRIPTION).write_bytes(msgspec.json.encode(description))


def _write_subwords(tokenizer: Any, folder: Path) -> None:
    if tokenizer.is_fast:
        tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
        return
    if hasattr(tokenizer, "spm_files"):  # Marian
        models = tokenizer.spm_files
        numbers = [tokenizer.encoder, getattr(tokenizer, "target_encoder", tokenizer.encoder)]
    elif hasattr(tokenizer, "spm_file"):  # M2M100
        models, numbers = [tokenizer.spm_file] * 2, [tokenizer.encoder] * 2
    else:
        raise InputError(f"A tokenizer of the kind {type(tokenizer).__name__} is not supported.")
    for side, model, own in zip(SIDES, models, numbers, strict=True):
        shutil.copyfile(model, folder / f"{side}.spm")
        (folder / f"{side}.json").write_bytes(msgspec.json.encode(own))


def _describe(model: Any, tokenizer: Any, revision: str | None) -> Description:
    config, generation = model.config, model.generation_config
    names = [*tokenizer.get_vocab(), *getattr(tokenizer, "lang_token_to_id", ())]
    languages = {name: tokenizer.convert_tokens_to_ids(name) for name in names if language_of(name)}
    added = (number for number, token in tokenizer.added_tokens_decoder.items() if token.special)
    bare, framed = (tokenizer.encode("a", add_special_tokens=each) for each in (False, True))
    first = next(i for i in range(len(framed)) if framed[i : i + len(bare)] == bare)
    starts = generation.decoder_start_token_id, generation.forced_bos_token_id
    outputs, width = model.get_output_embeddings().weight.shape
    return Description(
        revision=revision,
        is_quantized=quantization.is_supported(config),
        width=width,
        outputs=outputs,
        positions=min(getattr(config, "max_position_embeddings", MOST_POSITIONS), MOST_POSITIONS),
        before_source=framed[:first],
        after_source=framed[first + len(bare) :],
        before_target=[token for token in starts if token is not None],
        end=tokenizer.eos_token_id,
        unknown=tokenizer.unk_token_id,
        special=sorted({*tokenizer.all_special_ids, *added, *languages.values()}),
        language_tokens=languages,
        source_language=getattr(tokenizer, "source_lang", None) or "",
        target_language=getattr(tokenizer, "target_lang", None) or "",
        task_prefixes={
            task.removeprefix("translation_").replace("_", " "): settings.get("prefix", "")
            for task, settings in (getattr(config, "task_specific_params", None) or {}).items()
            if task.startswith("translation_")
        },
    )
