"""The demo's text and model: the Spanish translations of three programs, read as data.

The model learns from Django, JupyterLab and Plone's core. The translators then work on eight of
Plone's add-ons, which it has not seen.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path

import msgspec
import platformdirs
import polib

import onlinemt
from onlinemt.corpora import Pair
from onlinemt.errors import InputError

LANGUAGES = ("en", "es")
CATALOGUES = {
    "django": "django/**/es/LC_MESSAGES/*.po",
    "jupyterlab-language-pack-es-ES": "jupyterlab_language_pack_es_ES/**/*.mo",
    "plone.app.locales": "plone/app/locales/locales/es/LC_MESSAGES/*.po",
}
UNSEEN = re.compile(
    "plone/app/(caching|contentrules|dexterity|discussion|event|multilingual|portlets|theming)/"
)
# Where Plone's message id is a key, a comment holds the English.
ENGLISH = re.compile(r'^Default: "(.*)"$', re.MULTILINE)


def demo_text() -> tuple[list[Pair], list[Pair]]:
    """Read the pairs to train on, and the documents to play in the order of their source code."""
    training: dict[str, Pair] = {}
    placed = []
    for entry in _entries():
        english = ENGLISH.search(entry.comment or "")
        source = " ".join((polib.unescape(english[1]) if english else entry.msgid).split())
        target = " ".join(entry.msgstr.split())
        if not source or not target or re.fullmatch(r"\w+_\w+", source):
            continue
        path, line = entry.occurrences[0] if entry.occurrences else ("", "")
        if add_on := UNSEEN.match(path):
            placed.append((path, int(line or 0), Pair(source, target, add_on[1])))
        else:
            training.setdefault(source, Pair(source, target))
    unseen = {pair.source: pair for *_, pair in sorted(placed) if pair.source not in training}
    return list(training.values()), sorted(unseen.values(), key=lambda pair: pair.document)


def demo_model(training: list[Pair], work: list[Pair], say: Callable[[str], None]) -> Path:
    """Return the cached model's folder, training it if need be, and write the text beside it."""
    key = hashlib.sha256(msgspec.json.encode([version("catstream"), training])).hexdigest()[:12]
    model = platformdirs.user_cache_path("catstream") / f"demo-{key}" / "model"
    try:
        onlinemt.Model.load(model)
    except (InputError, FileNotFoundError):
        say(f"Training the demo's model on {len(training):,} pairs; later demos reuse it")
        model.parent.mkdir(parents=True, exist_ok=True)
        onlinemt.train(training, *LANGUAGES, model, progress=say)
    for suffix, lines in zip((*LANGUAGES, "docs"), zip(*work, strict=True), strict=True):
        (model.parent / f"work.{suffix}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return model


def _entries() -> Iterator[polib.POEntry | polib.MOEntry]:
    for package, pattern in CATALOGUES.items():
        try:
            root = Path(str(distribution(package).locate_file("")))
        except PackageNotFoundError:
            raise InputError(
                f"The demo reads its text from {package}, which is not installed. "
                "Install catstream with its `demo` extra, as in: pip install '.[demo]'"
            ) from None
        for path in sorted(root.glob(pattern)):
            read = polib.mofile if path.suffix == ".mo" else polib.pofile
            yield from read(str(path)).translated_entries()
