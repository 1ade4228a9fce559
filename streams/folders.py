"""The folder that keeps profiles or topics across restarts."""

from pathlib import Path

from onlinemt.errors import InputError


def make_folder(folder: Path) -> None:
    """A new one is private, since it will hold translators' text."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder} is a file, and data needs a folder.") from None
