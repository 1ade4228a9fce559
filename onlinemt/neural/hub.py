"""Finds a model's files, in a folder or on the Hugging Face hub. A pickle is never fetched."""

from pathlib import Path

from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError

from onlinemt.errors import InputError

WEIGHTS = "model*.safetensors"
FILES = [WEIGHTS, "*.json", "*.model", "*.spm", "merges.txt", "vocab.txt"]
CONVERTER = "SFconvertbot"  # The hub's own account, which offers safetensors as pull requests.
REMEDY = (
    "{name} has no safetensors weights, and a pickle is never loaded. Convert it at "
    "https://huggingface.co/spaces/safetensors/convert and add ,revision=refs/pr/N with the "
    "number of the pull request. Or, if you trust the model, load it and its tokenizer with "
    "transformers, call save_pretrained(FOLDER) on both, and give that folder."
)


def fetch(name: str, revision: str | None) -> Path:
    """A folder with the model's configuration, tokenizer and safetensors weights."""
    if Path(name).is_dir():
        folder = Path(name)
    else:
        folder = _download(name, revision)
        if not (revision or any(folder.glob(WEIGHTS))) and (converted := _conversion(name)):
            folder = _download(name, converted)
    if not any(folder.glob(WEIGHTS)):
        raise InputError(REMEDY.format(name=name))
    return folder


def _download(name: str, revision: str | None) -> Path:
    folder = HfApi().snapshot_download(
        name, revision=revision, allow_patterns=FILES, ignore_patterns="*/*"
    )
    return Path(folder)


def _conversion(name: str) -> str | None:
    """The revision of the converter's latest pull request. Anyone else's could hold anything."""
    try:
        found = list(HfApi().get_repo_discussions(name, author=CONVERTER))
    except HfHubHTTPError:  # A mirror may serve files and no discussions.
        return None
    numbers = [each.num for each in found if each.author == CONVERTER and each.is_pull_request]
    return f"refs/pr/{max(numbers)}" if numbers else None
