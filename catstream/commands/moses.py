import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from catstream import options
from catstream.console import input_lines, stopwatch
from onlinemt import Model
from onlinemt.moses import export_model, import_model
from onlinemt.phrase_based.moses import escaped
from onlinemt.text import tokens

moses = Typer(help="Import and export Moses's text tables and ARPA files.", no_args_is_help=True)


@moses.command("import")
def import_(
    table: Annotated[Path, Option(help="The phrase table, perhaps gzipped.")],
    lm: Annotated[Path, Option(help="The language model, as an ARPA file.")],
    src: Annotated[str, Option(help="The source language, such as en.")],
    tgt: Annotated[str, Option(help="The target language, such as es.")],
    out: Annotated[Path, Option(help="The folder to write the model to.")],
    reordering: Annotated[Path | None, Option(help="An msd-bidirectional-fe table.")] = None,
    ini: Annotated[Path | None, Option(help="A moses.ini to take the weights from.")] = None,
) -> None:
    """Make a model from Moses's files. It takes text that is tokenised as they were."""
    show = stopwatch()
    import_model(table, lm, src, tgt, out, reordering, ini, show)
    show(f"Wrote the model to {out}")


@moses.command()
def export(
    model: options.ModelFolder, out: Annotated[Path, Option(help="A new or empty folder.")]
) -> None:
    """Write a model's tables, language model and moses.ini."""
    export_model(Model.load(model), out)


@moses.command()
def tokenize() -> None:
    """Turn standard input into the words that an exported model takes."""
    for _, line in input_lines():
        sys.stdout.buffer.write(f"{' '.join(escaped(tokens.tokenize(line).words))}\n".encode())
