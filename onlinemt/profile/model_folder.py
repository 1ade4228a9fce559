"""A model's folder: one file for each array, and a manifest that vouches for them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from onlinemt.arrays.kernels import Array
from onlinemt.errors import InputError

VERSION = 2  # Since version 1, an engine's model may have no arrays and no weights.
MANIFEST = "model.json"


class Versioned(msgspec.Struct):
    version: int


class Manifest(msgspec.Struct, kw_only=True):
    """What `model.json` says of a model."""

    version: int = VERSION
    source_language: str
    target_language: str
    tokenized: bool = False  # Whether input and output are words between spaces, as with Moses.
    engine: str = ""  # NAME:ARGUMENT of the engine that translates, if the decoder does not.
    weights: dict[str, float] = {}
    checksums: dict[str, str] = {}


def _mapped(path: Path) -> Array:
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def _checksum(path: Path) -> str:
    return xxh3_64_hexdigest(np.memmap(path, mode="r").data)


def write(folder: Path, manifest: Manifest, arrays: dict[str, Array]) -> None:
    """Write the arrays, and then the manifest with their checksums."""
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)
    manifest.checksums = {name: _checksum(folder / f"{name}.npy") for name in arrays}
    write_manifest(folder, manifest)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read(folder: Path) -> tuple[Manifest, dict[str, Array]]:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a model: it has no {MANIFEST}.")
    try:
        text = (folder / MANIFEST).read_bytes()
        version = msgspec.json.decode(text, type=Versioned).version
        if version > VERSION:
            raise InputError(f"The model in {folder} has format {version}: upgrade catstream.")
        manifest = msgspec.json.decode(text, type=Manifest)
    except msgspec.DecodeError as error:
        raise InputError(f"The model in {folder} is damaged: {MANIFEST}: {error}") from None
    paths = {name: folder / f"{name}.npy" for name in manifest.checksums}
    for name, path in paths.items():
        if not (
            path.is_file() and path.stat().st_size and _checksum(path) == manifest.checksums[name]
        ):
            raise InputError(f"The model in {folder} is damaged: {path.name} is not as written.")
    return manifest, {name: _mapped(path) for name, path in paths.items()}


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Give a draft folder, which takes the place of `folder` only if the block ends well."""
    folder = folder.resolve()
    if folder.exists() and not _replaceable(folder):
        raise InputError(f"{folder} holds something other than a model: choose another folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    draft, earlier = scratch / "draft", scratch / "earlier"
    try:
        draft.mkdir()
        yield draft
        if folder.exists():
            folder.rename(earlier)
        draft.rename(folder)
    finally:
        if earlier.exists() and not folder.exists():
            earlier.rename(folder)
        shutil.rmtree(scratch)


def _replaceable(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    names = [path.name for path in folder.iterdir()]
    return not names or (
        MANIFEST in names and all(n == MANIFEST or n.endswith(".npy") for n in names)
    )
