"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from onlinemt import InputError, Model
from onlinemt.text.languages import agree

Corpora = Annotated[
    list[Path],
    Argument(
        help="TMX, XLIFF, PO, TBX or table files, prefixes of line-aligned files, folders or zips."
    ),
]
Source = Annotated[str | None, Option("--src", help="The source language, such as en.")]
Target = Annotated[str | None, Option("--tgt", help="The target language, such as es.")]
ModelFolder = Annotated[Path, Option("--model", help="The folder that `train` wrote.")]
ENGINE_HELP = (
    "deepl, google, libretranslate:URL, huggingface:MODEL, openai:URL,model=NAME, "
    "nbest:LISTS,SOURCES or your own FILE.py:Class."
)
ModelFolders = Annotated[
    list[Path] | None,
    Option("--model", help="A folder that `train` wrote. Repeat it for each language pair."),
]
Engine = Annotated[str | None, Option("--engine", help=ENGINE_HELP)]
SYSTEM_HELP = "Your own: FILE.py:Class, module:Class or a service's URL, then any ,option=value."
System = Annotated[str | None, Option("--system", help=SYSTEM_HELP)]
Kafka = Annotated[str, Option("--kafka", help="embedded, local or HOST:PORT.")]
AnyModel = Annotated[Path | None, Option("--model", help="The model, unless --server runs it.")]
Server = Annotated[
    str | None, Option(envvar="CATSTREAM_SERVER", help="The address of a running `serve`.")
]
Data = Annotated[Path, Option(help="Where embedded and local keep profiles.")]
DATA = Path("profiles")
StoredProfile = Annotated[str | None, Option(help="The name of a profile to translate with.")]
Asker = Annotated[str, Option("--translator", help="Whose wording to give, on a team's profile.")]
Memories = Annotated[list[Path] | None, Option(help="A translation memory to use. Repeatable.")]
Glossaries = Annotated[list[Path] | None, Option(help="A glossary to use. Repeatable.")]
Host = Annotated[str, Option("--host", help="The address to listen on.")]
Seed = Annotated[int, Option("--seed", min=0, help="Makes the run repeatable.")]
Shuffle = Annotated[
    bool, Option("--shuffle", help="Play the documents in an order that the seed decides.")
]
StartFrom = Annotated[
    list[Path] | None,
    Option(
        "--start-from",
        help="A memory, glossary, log or stored profile that each profile learns first. "
        "Repeat it for several.",
    ),
]
START_HELP = "Start each profile as a copy of this one of `serve`, which stays as it is."
StartProfile = Annotated[str | None, Option("--profile", help=START_HELP)]
StartData = Annotated[Path, Option("--data", help="Where `serve` keeps --profile.")]
Token = Annotated[
    str | None,
    Option("--token", envvar="CATSTREAM_TOKEN", help="Needed to listen beyond loopback."),
]


def languages_of(model: Model, src: str | None, tgt: str | None) -> tuple[str, str]:
    """Return the model's languages, either of which a flag may narrow to a region."""
    source, target = src or model.source_language, tgt or model.target_language
    if not (agree(source, model.source_language) and agree(target, model.target_language)):
        raise InputError(
            f"The model translates {model.source_language} to {model.target_language}, "
            f"not {source} to {target}."
        )
    return source, target
