"""Hugging Face translation models, run by CTranslate2."""

import re
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from onlinemt.engines.interface import Candidate
from onlinemt.engines.masking import Masked
from onlinemt.errors import InputError
from onlinemt.languages import primary

USAGE = "huggingface:MODEL[,beam=N][,threads=N][,prefix=TEXT]"
ARGUMENT = re.compile(
    r"(?P<name>[^,]+)(?:,beam=(?P<beam>[1-9]\d?)|,threads=(?P<threads>[1-9]\d?))*"
    r"(?:,prefix=(?P<prefix>.*))?"
)
BEAM = 8
MOST_SUBWORDS = 200  # A longer source is translated in halves.
BREAKS = (r"(?<=[.?!。？！])\s*(?=\w)(?<![.?!])", r"(?<=[,;:])\s", r"\s", r"(?<=.)(?=.)")


class HuggingFace:
    def __init__(self, argument: str, source_language: str, target_language: str) -> None:
        if not (given := ARGUMENT.fullmatch(argument)):
            raise InputError(f"Write the engine as {USAGE}, with numbers from 1 to 99.")
        if not all(map(find_spec, ("ctranslate2", "transformers", "torch"))):
            raise InputError("The engine huggingface needs an extra: pip install '.[neural]'")
        import ctranslate2
        import transformers

        name, self._beam = given["name"], int(given["beam"] or BEAM)
        try:
            config = transformers.AutoConfig.from_pretrained(name)
            self._prefix = given["prefix"]
            if self._prefix is None:
                self._prefix = _task_prefix(name, config, source_language, target_language)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            _check_direction(name, self._tokenizer, source_language, target_language)
            folder = _converted(name, config)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load {name}: {str(error).splitlines()[0]}") from None
        threads = int(given["threads"] or 1)
        self._translator = ctranslate2.Translator(str(folder), intra_threads=threads)

    def translate(self, source: str, size: int) -> list[Candidate]:
        masked = Masked(source)
        found = self._search(masked.text) if masked.has_words else [Candidate(masked.text, 0.0)]
        return masked.restore(found)[:size]

    def _search(self, source: str) -> list[Candidate]:
        tokenizer = self._tokenizer
        if len(tokenizer.tokenize(source)) > MOST_SUBWORDS:
            halves = zip(*map(self._search, _halves(source)), strict=False)
            return [Candidate(f"{a.text} {b.text}", a.score + b.score) for a, b in halves]
        subwords = tokenizer.convert_ids_to_tokens(tokenizer.encode(self._prefix + source))
        (result,) = self._translator.translate_batch(
            [subwords],
            beam_size=self._beam,
            num_hypotheses=self._beam,
            max_decoding_length=min(2 * len(subwords) + 20, 2 * MOST_SUBWORDS + 100),
            disable_unk=True,
            return_scores=True,
        )
        length = len(result.hypotheses[0]) + 1  # The search ranks by the mean over subwords.
        return [
            Candidate(self._text(found), score * length)
            for found, score in zip(result.hypotheses, result.scores, strict=True)
        ]

    def _text(self, subwords: list[str]) -> str:
        numbers = self._tokenizer.convert_tokens_to_ids(subwords)
        text = self._tokenizer.decode(
            numbers, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return str(text)  # Its annotation also allows a list, which only a batch gives.


def _halves(text: str) -> tuple[str, str]:
    """Cut at the strongest break in the middle half."""
    quarter = len(text) // 4
    for pattern in BREAKS:
        breaks = re.compile(pattern, re.DOTALL).finditer(text, quarter, len(text) - quarter)
        if places := [found.end() for found in breaks]:
            break
    cut = min(places, key=lambda place: abs(place - len(text) // 2))
    return text[:cut].strip(), text[cut:].strip()


def _task_prefix(name: str, config: Any, source: str, target: str) -> str:
    """T5 names its tasks, and what to write before the source for each."""
    tasks = getattr(config, "task_specific_params", None) or {}
    prefixes = {
        task.removeprefix("translation_").replace("_", " "): settings.get("prefix", "")
        for task, settings in tasks.items()
        if task.startswith("translation_")
    }
    pair = f"{primary(source)} to {primary(target)}"
    if prefixes and pair not in prefixes:
        raise InputError(f"{name} translates {', '.join(prefixes)}, not {pair}.")
    return prefixes.get(pair, "")


def _check_direction(name: str, tokenizer: Any, source: str, target: str) -> None:
    """OPUS-MT's tokenisers name their languages; a longer code than two letters may be a group."""
    own = [getattr(tokenizer, side, None) or "" for side in ("source_lang", "target_lang")]
    for code, wanted in zip(own, map(primary, (source, target)), strict=True):
        if len(code) == len(wanted) == 2 and code != wanted:
            raise InputError(f"{name} translates {' to '.join(own)}, not {source} to {target}.")


def _converted(name: str, config: Any) -> Path:
    """The model in CTranslate2's format with 8-bit weights, which is made once."""
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):
        def load_model(self, kind: Any, name: str, **options: Any) -> Any:
            return kind.from_pretrained(name, use_safetensors=True, **options)  # Never a pickle.

    files = [(str(path), path.stat().st_mtime_ns) for path in sorted(Path(name).glob("*"))]
    version = repr((name, getattr(config, "_commit_hash", None), files))
    cache = user_cache_path("catstream") / "engines"
    folder = cache / xxh3_64_hexdigest(version.encode())
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=cache))
        try:
            Converter(name).convert(str(draft), quantization="int8", force=True)
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another worker was quicker.
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder
