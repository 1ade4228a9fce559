"""A running service as a system: its options, and the API that it is called in."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from onlinemt.errors import InputError
from onlinemt.http_client import HttpClient, split_address
from onlinemt.systems.catstream_api import CatstreamApi
from onlinemt.systems.instance import OpenInstance
from onlinemt.systems.modernmt_api import HostedModernMtApi, ModernMtServerApi

APIS: dict[str, type[CatstreamApi | HostedModernMtApi]] = {
    "catstream": CatstreamApi,
    "modernmt": HostedModernMtApi,
    "modernmt-server": ModernMtServerApi,
}


class ServiceOptions(msgspec.Struct, forbid_unknown_fields=True):
    api: Literal["catstream", "modernmt", "modernmt-server"] = "catstream"
    # A post-edit and its baseline then fail within the 90 s that the simulator waits.
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30
    retries: Annotated[int, Meta(ge=0, le=20)] = 3
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4


class RemoteService:
    def __init__(self, url: str, options: dict[str, Any]) -> None:
        try:
            self.options = msgspec.convert(options, ServiceOptions)
        except msgspec.ValidationError:  # Its message could quote a key that was put there.
            raise InputError(
                f"A service's options are api={'|'.join(APIS)}, timeout=SECONDS (up to 3600), "
                "retries=N (up to 20) and concurrency=N (from 1 to 256)."
            ) from None
        self._api = APIS[self.options.api]
        self.url = split_address(url, "A service", self._api.key_variable).geturl().rstrip("/")

    def connect(self, source_language: str, target_language: str) -> OpenInstance:
        """Check that it answers in its API. All its instances share one client."""
        options = self.options
        client = HttpClient(
            self.url, self._api.key_variable, options.timeout, options.retries, options.concurrency
        )
        api = self._api(client, source_language, target_language)
        api.check()
        return api.open_instance
