"""Reads the engine's argument, fetches its model, and keeps a converted copy in the user's cache.

A model comes from a folder or from the Hugging Face hub. A pickle is never fetched.
"""

import re
import tempfile
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import msgspec
from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from onlinemt.errors import InputError
from onlinemt.neural.network import DESCRIPTION

USAGE = (
    "huggingface:MODEL[,beam=N][,threads=N][,device=cpu|cuda|auto][,revision=NAME][,prefix=TEXT]"
)
ARGUMENT = re.compile(
    r"""(?P<name>[^,]+)
    (?: ,beam=(?P<beam>[1-9]\d?) | ,threads=(?P<threads>[1-9]\d?)
      | ,device=(?P<device>cpu|cuda|auto) | ,revision=(?P<revision>[^,]+) )*
    (?: ,prefix=(?P<prefix>.*) )?""",
    re.VERBOSE,
)
BEAM = 4


class EngineSettings(NamedTuple):
    """The options of `huggingface:MODEL,...`."""

    name: str
    beam: int
    is_pruned: bool  # A beam that was asked for is searched in full.
    threads: int
    device: str
    revision: str | None
    prefix: str | None

    @classmethod
    def parse(cls, argument: str) -> "EngineSettings":
        if not (given := ARGUMENT.fullmatch(argument)):
            raise InputError(f"Write the engine as {USAGE}, with numbers from 1 to 99.")
        return cls(
            name=given["name"],
            beam=int(given["beam"] or BEAM),
            is_pruned=not given["beam"],
            threads=int(given["threads"] or 1),
            device=given["device"] or "cpu",
            revision=given["revision"],
            prefix=given["prefix"],
        )


WEIGHTS, PICKLES = "model*.safetensors", "pytorch_model*.bin"
FILES = [WEIGHTS, "*.json", "*.model", "*.spm", "merges.txt", "vocab.txt"]
CONVERTER = "SFconvertbot"  # The hub's own account, which offers safetensors as pull requests.
REMEDY = (
    "{name} has no safetensors weights, and a pickle is never loaded. Convert it at "
    "https://huggingface.co/spaces/safetensors/convert and add ,revision=refs/pr/N with the "
    "number of the pull request. Or, if you trust the model, load it and its tokenizer with "
    "transformers, call save_pretrained(FOLDER) on both, and give that folder."
)


def fetch(name: str, revision: str | None) -> Path:
    """Return a folder with the model's configuration, tokenizer and safetensors weights."""
    if Path(name).is_dir():
        folder = Path(name)
    else:
        folder = _download(name, revision)
        if not any(folder.glob(WEIGHTS)) and (converted := _conversion(name, revision)):
            folder = _download(name, converted)
    if not any(folder.glob(WEIGHTS)):
        raise InputError(REMEDY.format(name=name))
    return folder


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import HfApi

    folder = HfApi().snapshot_download(
        name, revision=revision, allow_patterns=FILES, ignore_patterns="*/*"
    )
    return Path(folder)


def _conversion(name: str, revision: str | None) -> str | None:
    """Find the hub's own conversion of the revision's weights. Another's could hold anything."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError

    def pickles(revision: str | None) -> set[str | None]:
        files = HfApi().model_info(name, revision=revision, files_metadata=True).siblings or ()
        return {file.blob_id for file in files if fnmatch(file.rfilename, PICKLES)}

    try:
        found = HfApi().get_repo_discussions(name, author=CONVERTER)
        numbers = [each.num for each in found if each.author == CONVERTER and each.is_pull_request]
        offers, wanted = (f"refs/pr/{n}" for n in sorted(numbers, reverse=True)), pickles(revision)
        return next((offer for offer in offers if pickles(offer) == wanted), None)
    except HfHubHTTPError:  # A mirror may serve files and no discussions.
        return None


VERSION = 4  # Of a converted folder. It is part of the folder's name, so a new one converts anew.


def converted(name: str, revision: str | None) -> Path:
    """Return the model's folder in the cache, converting the model on first use.

    An upgrade of catstream or transformers converts it again, which mends what the older one read
    wrongly. The commit stays, so a model does not change under the profiles that learned on it.
    """
    is_local = Path(name).is_dir()
    files = sorted(Path(name).resolve().iterdir()) if is_local else []
    identity = [(str(path), path.stat().st_mtime_ns) for path in files] or (name, revision)
    label = re.sub(r"[^\w.]+", "-", Path(name).name)[:40]
    cache = user_cache_path("catstream", ensure_exists=True) / "engines"
    stem = f"{label}-{xxh3_64_hexdigest(repr(identity).encode())}"
    folder = cache / f"{stem}-v{VERSION}-transformers-{version('transformers')}"
    if folder.exists():
        return folder
    from filelock import FileLock

    if earlier := sorted(cache.glob(f"{stem}-v*/{DESCRIPTION}")):
        revision = msgspec.json.decode(earlier[-1].read_bytes())["revision"]
    origin = fetch(name, revision)
    cache.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
        if not folder.exists():  # Otherwise another worker was quicker.
            from onlinemt.neural.conversion import convert

            (draft := Path(scratch) / "draft").mkdir()
            convert(origin, None if is_local else origin.name, draft)
            draft.rename(folder)
    return folder
