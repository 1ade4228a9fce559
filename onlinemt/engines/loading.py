"""Finds the code that `--engine` or `--system` names, and runs no file that a user did not name."""

import inspect
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

from xxhash import xxh3_64_hexdigest

from onlinemt.engines.interface import AnyEngine, KeyedEngine
from onlinemt.errors import CatstreamError, EngineError, InputError

GROUP = "catstream.engines"  # The entry points by which other packages add engines.
# Each is imported only when it is used, as most need a library that would slow every start-up.
BUILT_IN = {
    "deepl": "onlinemt.engines.services:DeepL",
    "google": "onlinemt.engines.services:GoogleTranslation",
    "huggingface": "onlinemt.neural.engine:HuggingFace",
    "libretranslate": "onlinemt.engines.services:LibreTranslate",
    "nbest": "onlinemt.engines.lists:Lists",
    "openai": "onlinemt.engines.chat.engine:ChatEngine",
}
FILES_VARIABLE = "CATSTREAM_ENGINE_FILES"  # Lists, as PATH does, the files that models may run.
CLASS_IN_FILE = re.compile(r"(?P<path>.+?\.py):(?P<name>\w+)(?:[:,](?P<argument>.*))?", re.DOTALL)


def start_engine(specification: str, source_language: str, target_language: str) -> AnyEngine:
    """Make the engine that `NAME:ARGUMENT` or `FILE.py:Class:ARGUMENT` names.

    The text may come from someone else's model folder, so a file must have been allowed.
    """
    if file := _class_in_file(specification):
        path = Path(file["path"]).resolve()
        if path not in _allowed_files():
            raise InputError(
                f"The model's engine is the program {path}, which only its folder names. "
                f"If you trust that file, set {FILES_VARIABLE}={path}"
            )
        found = import_class(f"{path}:{file['name']}")
        if not hasattr(found, "translate"):
            raise InputError(f"{file['name']} is no engine: it has no method `translate`.")
        with blaming(f"{file['name']}(argument, source_language, target_language)", InputError):
            return found(file["argument"] or "", source_language, target_language)
    name, _, argument = specification.partition(":")
    if name not in (installed := _installed()):
        raise InputError(
            f"{name!r} is not an installed engine: choose from {', '.join(sorted(installed))}, "
            "or give FILE.py:Class."
        )
    return resolve_name(installed[name])(argument, source_language, target_language)


def allow_engine(specification: str, source_language: str, target_language: str) -> str:
    """Check an engine that the user named, allow its file and its address, and return its name.

    Both are noted in the environment, which the workers that this process starts inherit. In the
    name, a file has its absolute path.
    """
    if file := _class_in_file(specification):
        path = Path(file["path"]).resolve()
        os.environ[FILES_VARIABLE] = os.pathsep.join(map(str, _allowed_files() | {path}))
        specification = f"{path}{specification[file.end('path') :]}"
    engine = start_engine(specification, source_language, target_language)
    if isinstance(engine, KeyedEngine):
        engine.allow_key()
    return specification


def _installed() -> dict[str, str]:
    """Return each engine's import path by its name. Another package may take a built-in name."""
    others = (e for e in entry_points(group=GROUP) if e.dist and e.dist.name != "catstream")
    return BUILT_IN | {each.name: f"{each.module}:{each.attr}" for each in others}


def _class_in_file(specification: str) -> re.Match[str] | None:
    found = CLASS_IN_FILE.fullmatch(specification)
    return found if found and specification.partition(":")[0] not in _installed() else None


def _allowed_files() -> set[Path]:
    listed = os.environ.get(FILES_VARIABLE, "").split(os.pathsep)
    return {Path(name).resolve() for name in listed if name}


@contextmanager
def blaming(what: str, kind: type[CatstreamError] = EngineError) -> Iterator[None]:
    """Turn any failure into a message that says where in the user's code it happened."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        inside = [f for f in frames if not _is_plumbing(f.filename)]
        own = [each for each in inside if each.filename == inside[0].filename]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        said = str(error)[:300].encode(errors="replace").decode()
        raise kind(f"{what} failed with {type(error).__name__}: {said}{place}") from error


def _is_plumbing(filename: str) -> bool:
    return "importlib" in filename or Path(filename).is_relative_to(Path(__file__).parent)


def import_class(target: str) -> type:
    """Import the class that `FILE.py:Class` or `module:Class` names."""
    place, _, name = target.rpartition(":")
    if not (place and name.isidentifier()):
        raise InputError("Name a system as FILE.py:Class, module:Class or http://HOST:PORT.")
    is_file = place.endswith(".py")
    if is_file and not Path(place).is_file():
        raise InputError(f"There is no file {place}.")
    # As with `python FILE.py` and `python -m module`, it may import what lies beside it.
    folder = str(Path(place).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    with blaming(f"Importing {place}", InputError):
        module = _import_file(Path(place).resolve()) if is_file else import_module(place)
    if not inspect.isclass(found := getattr(module, name, None)):
        raise InputError(f"{place} has no class {name}.")
    return found


def _import_file(path: Path) -> ModuleType:
    name = f"file_{xxh3_64_hexdigest(bytes(path))}"  # Its own name could hide an installed module.
    if name not in sys.modules:
        spec = spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
