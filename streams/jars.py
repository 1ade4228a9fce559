"""Fetches Apache Kafka from Maven's repository, once, and checks it before every start.

`kafka.lock` lists what `jgo.resolve` gives for the broker, and the binding that lets it log.
"""

import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from jgo.constants import MAVEN_CENTRAL_URL
from jgo.maven import MavenContext
from lxml import etree
from platformdirs import user_cache_path

from onlinemt.errors import CatstreamError


def kafka_jars() -> list[Path]:
    lock = files("streams").joinpath("kafka.lock").read_text()
    checksums = dict(line.split() for line in lock.splitlines())
    return fetch_all(checksums, user_cache_path("catstream") / "jars")


def fetch_all(checksums: dict[str, str], cache: Path) -> list[Path]:
    """The jars of Maven coordinates, each with its SHA-256. A damaged one is fetched again."""
    jars = {name: cache / f"{name.replace(':', '-')}.jar" for name in checksums}
    missing = [name for name, jar in jars.items() if checksum(jar) != checksums[name]]
    if missing:
        print(f"Fetching Apache Kafka into {cache}", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda name: fetch(name, checksums[name], jars[name]), missing))
    return list(jars.values())


def fetch(name: str, expected: str, jar: Path) -> None:
    group, artifact, version = name.split(":")
    with TemporaryDirectory(dir=jar.parent) as scratch:
        maven = MavenContext(None, Path(scratch), [], {"central": repository()}, timeout=30)
        try:
            fetched = maven.project(group, artifact).at_version(version).artifact().resolve()
        except (OSError, RuntimeError) as error:
            # The error's own words hold the mirror's address, and so perhaps its password.
            raise CatstreamError(
                f"Cannot fetch {name} ({type(error).__name__}). Check the network, HTTPS_PROXY "
                "and the mirror in ~/.m2/settings.xml, or use --kafka embedded."
            ) from None
        if checksum(fetched) != expected:
            raise CatstreamError(f"The download of {name} has the wrong checksum.")
        fetched.replace(jar)


def repository() -> str:
    """The user's mirror of the central repository, if Maven's settings name one."""
    settings = Path.home() / ".m2" / "settings.xml"
    for mirror in etree.parse(settings).iter("{*}mirror") if settings.exists() else ():
        mirrored = {name.strip() for name in mirror.findtext("{*}mirrorOf", "").split(",")}
        if mirrored & {"central", "*", "external:*"} and "!central" not in mirrored:
            return mirror.findtext("{*}url", "").strip().rstrip("/")
    return MAVEN_CENTRAL_URL


def checksum(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else None
