"""`catstream profile backup`, `restore` and `migrate`"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import onlinemt
from agents.gateway import backups, bodies
from agents.gateway.client import Connection, GatewayClient, WrongModelError, until_done
from catstream import options
from catstream.connected import Name, connected, printable, run, shown_time
from catstream.console import stopwatch
from onlinemt.errors import InputError
from onlinemt.formats.files import write_whole


@connected
def backup(
    connection: Connection,
    name: Name,
    out: Annotated[Path, Option(help="The file. An earlier one stays until the new is whole.")],
) -> None:
    """Write a whole profile to a file, as it is at one moment. Its translators can work on."""
    if out.is_dir() or not out.parent.is_dir() or (out.exists() and not out.is_file()):
        raise InputError(f"--out needs a file in a folder that exists, and {out} is none.")
    write_whole(out, data := run(connection, lambda client: client.back_up(name)))
    print(f"Wrote {name} to {out}: {len(data) / 1e6:.1f} MB")


@connected
def restore(
    connection: Connection,
    file: Annotated[Path, Argument(help="A file that `backup` wrote.")],
    name: Annotated[str | None, Option(help="The profile's name, if not the backup's.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace one that exists.")] = False,
) -> None:
    """Put a backup back, whole or not at all. On another model its history is learned again."""
    data, stage = file.read_bytes(), stopwatch()
    with backups.unpacking(data) as (header, _):
        profile = header.profile if name is None else name

    def show(rebuilt: int, entries: int) -> None:
        stage(f"{rebuilt:,} of {entries:,} entries")

    async def put_back(client: GatewayClient) -> bodies.ProfileBody:
        if not (connection.source or connection.target):
            client = await client.closest(*header.languages)
        upload = await client.upload_backup(profile, data, overwrite)
        await until_done(partial(client.finish_restore, profile, upload), show)
        return await client.inspect(profile)

    segments = run(connection, put_back, creating=True).segments
    print(f"Restored {printable(profile)} as of {shown_time(header.time)}. Segments: {segments:,}")


def migrate(
    new_model: Annotated[Path, Option("--model", help="The new model, which a server must run.")],
    names: Annotated[list[str] | None, Argument(help="The profiles; all by default.")] = None,
    server: options.Server = None,
    kafka: options.Kafka = "embedded",
    data: options.Data = options.DATA,
    token: options.Token = None,
) -> None:
    """Rebuild profiles on a new model from their history. It is safe to interrupt."""
    new, stage = onlinemt.Model.load(new_model), stopwatch()

    def show(name: str, rebuilt: int, entries: int) -> None:
        stage(f"{name}: {rebuilt:,} of {entries:,} entries")

    async def rebuild(client: GatewayClient) -> int:
        client = await client.closest(new.source_language, new.target_language)
        chosen, failures = names or await client.profiles(), 0
        for number, name in enumerate(chosen, 1):
            shown = f"{printable(name)} ({number:,} of {len(chosen):,})"
            try:
                next_slice = partial(client.migrate, name, new.fingerprint)
                entries = await until_done(next_slice, partial(show, shown))
            except WrongModelError:
                raise
            except InputError as error:
                failures += 1
                print(f"{shown}: left as it was. {error}", file=sys.stderr)
            else:
                done = (
                    "on this model already" if entries is None else f"{entries:,} entries rebuilt"
                )
                print(f"{shown}: {done}", flush=True)
        if not chosen:
            print("There are no profiles.")
        return failures

    if failures := run(Connection(server, kafka, new_model, data, token), rebuild):
        raise InputError(f"Profiles that were not migrated: {failures:,}")
