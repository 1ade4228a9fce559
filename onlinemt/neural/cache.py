"""The user's cache of converted models, which all of the user's processes share."""

import re
import tempfile
from pathlib import Path

from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

VERSION = 3  # Of a converted folder. It is part of the folder's name, so a new one converts anew.


def converted(name: str, revision: str | None) -> Path:
    """The model's folder in the cache, made if need be.

    The hub is not asked again, so a model does not change under the profiles that learned on it.
    """
    is_local = Path(name).is_dir()
    files = sorted(Path(name).resolve().iterdir()) if is_local else []
    identity = [(str(path), path.stat().st_mtime_ns) for path in files] or (name, revision)
    label = re.sub(r"[^\w.]+", "-", Path(name).name)[:40]
    cache = user_cache_path("catstream", ensure_exists=True) / "engines"
    folder = cache / f"{label}-{xxh3_64_hexdigest(repr(identity).encode())}-v{VERSION}"
    if folder.exists():
        return folder
    from filelock import FileLock

    from onlinemt.neural import hub

    origin = hub.fetch(name, revision)
    cache.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
        if not folder.exists():  # Otherwise another worker was quicker.
            from onlinemt.neural.conversion import convert

            (draft := Path(scratch) / "draft").mkdir()
            convert(origin, None if is_local else origin.name, draft)
            draft.rename(folder)
    return folder
