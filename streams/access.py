"""Where a cluster is and how to log in to it. Secrets come from the environment only."""

import os
import re
import ssl
from dataclasses import dataclass, field
from typing import Any

from onlinemt.errors import InputError

PREFIX = "CATSTREAM_KAFKA_"
PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
SERVER = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5})")


@dataclass(frozen=True)
class Access:
    """A Kafka cluster's address, and how to log in to it."""

    address: str  # HOST:PORT, or several with commas.
    protocol: str = "PLAINTEXT"
    mechanism: str | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    @classmethod
    def from_environment(cls, address: str) -> "Access":
        check_address(address)
        protocol = choice("PROTOCOL", PROTOCOLS)
        tls = tls_context() if protocol.endswith("SSL") else None
        if tls is None and (setting("CA_FILE") or setting("CERT_FILE")):
            raise InputError(f"Certificates are set, but {PREFIX}PROTOCOL is {protocol}.")
        username, password = setting("USERNAME"), setting("PASSWORD")
        if not protocol.startswith("SASL"):
            if username or password:
                raise InputError(f"A login is set, but {PREFIX}PROTOCOL is {protocol}.")
            return cls(address, protocol, tls=tls)
        if not (username and password):
            raise InputError(f"{protocol} needs {PREFIX}USERNAME and {PREFIX}PASSWORD.")
        return cls(address, protocol, choice("MECHANISM", MECHANISMS), username, password, tls)

    @property
    def servers(self) -> list[str]:
        return self.address.split(",")

    def client_settings(self) -> dict[str, Any]:
        """Return the settings that every kafka-python client is made with."""
        return {
            "bootstrap_servers": self.servers,
            "client_id": "catstream",
            "security_protocol": self.protocol,
            "ssl_context": self.tls,
            "sasl_mechanism": self.mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
            "reconnect_backoff_max_ms": 1000,
        }


def check_address(address: str) -> None:
    for server in address.split(","):
        if "@" in server:  # Not echoed, since it holds a password.
            raise InputError(f"Give the login in {PREFIX}USERNAME and {PREFIX}PASSWORD.")
    for server in address.split(","):
        if not (found := SERVER.fullmatch(server)) or not 0 < int(found[1]) < 2**16:
            raise InputError(f"--kafka is embedded, local or HOST:PORT, not {address!r}.")


def setting(name: str) -> str | None:
    return os.environ.get(PREFIX + name) or None


def choice(name: str, choices: tuple[str, ...]) -> str:
    value = (setting(name) or choices[0]).upper()
    if value not in choices:
        raise InputError(f"{PREFIX}{name} must be one of {', '.join(choices)}.")
    return value


def tls_context() -> ssl.SSLContext:
    name = "CA_FILE"
    try:
        context = ssl.create_default_context(cafile=setting(name))
        if certificate := setting(name := "CERT_FILE"):
            context.load_cert_chain(certificate, setting("KEY_FILE"), setting("KEY_PASSWORD") or "")
    except OSError as error:
        raise InputError(f"Cannot use {PREFIX}{name} {setting(name)}: {error}") from None
    return context
