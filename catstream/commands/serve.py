"""`catstream serve`"""

import asyncio
import gc
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from agents.gateway.server import serving
from agents.runtime.transports import connect
from agents.tokens import TOKEN_VARIABLE, TokenFile
from agents.web import check_exposure
from catstream import options
from catstream.console import run_until_stopped
from onlinemt import InputError, wrap_engine
from streams.broker import make_folder
from streams.commands import Inspect
from streams.topics import RUN, run_of_pair
from streams.transport import Transport

CONTROL_HELP = "The share of segments to show as the baseline, such as 0.1, to measure the saving."


def serve(
    model: options.ModelFolders = None,
    engine: options.Engine = None,
    src: options.Source = None,
    tgt: options.Target = None,
    kafka: options.Kafka = "embedded",
    data: options.Data = options.DATA,
    port: Annotated[int, Option(min=0, max=65535, help="0 is any free one.")] = 8080,
    host: options.Host = "127.0.0.1",
    token: options.Token = None,
    control: Annotated[float, Option(metavar="SHARE", help=CONTROL_HELP)] = 0.0,
) -> None:
    """Serve real translators an editor, an HTTP API and CAT tools' protocols, until Ctrl-C."""
    check_exposure(host, token)
    people = TokenFile(data)
    if people.read() and not token:
        raise InputError(f"People have tokens in {data}, so set {TOKEN_VARIABLE} or --token too.")
    if not 0 <= control <= 1:
        raise InputError("--control is a share from 0 to 1, such as 0.1 for a tenth.")
    if engine or src or tgt:
        model = [*(model or ()), engine_model(engine, src, tgt, kafka, data)]

    async def run() -> None:
        async with (
            connect(kafka, model, data=data, outlasts_outages=True) as transport,
            serving(transport, host, port, token, control_share=control, people=people) as url,
        ):
            gc.freeze()  # The kernels' objects, which would make every full collection slow.
            store = data.resolve() if kafka in ("embedded", "local") else f"Kafka at {kafka}"
            print(f"Editor and API: {url}\nProfiles are kept in {store}", flush=True)
            if names := await on_other_models(transport):
                warning = "Warning: these profiles were learned on another model, and are refused"
                advice = "until `catstream profile migrate` has rebuilt them"
                print(f"{warning} {advice}: {', '.join(names)}", file=sys.stderr)
            await asyncio.Event().wait()

    run_until_stopped(run())


def engine_model(
    engine: str | None, source: str | None, target: str | None, kafka: str, data: Path
) -> Path:
    """Write the engine's model beside the profiles, where other commands can use it too."""
    if not (engine and source and target):
        raise InputError("--engine, --src and --tgt go together.")
    if kafka not in ("embedded", "local"):
        raise InputError("Give the engine to `train`, and that model to the cluster's workers.")
    make_folder(data)
    wrap_engine(engine, source, target, folder := data / f"model-{source}-{target}")
    return folder


async def on_other_models(transport: Transport) -> list[str]:
    """Name the profiles that wait for migration, with their pairs if there are several."""
    pairs = (await transport.ask(Inspect(run=RUN, profile=""))).model_pairs
    return [
        f"{name!r} ({pair})" if len(pairs) > 1 else repr(name)
        for pair in pairs
        for run in (RUN, run_of_pair(pair))
        for name in await transport.profiles(run, other_model=True, pair=pair)
    ]
