"""A running service as a system: its options, and the API that it is called in."""

import logging
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from onlinemt.engines.http_client import ApiKey, HttpClient, split_address
from onlinemt.engines.systems.catstream_api import CatstreamApi
from onlinemt.engines.systems.instance import OpenInstance
from onlinemt.engines.systems.modernmt_api import HostedModernMtApi, ModernMtServerApi
from onlinemt.errors import EngineError, InputError

log = logging.getLogger(__name__)

Api = CatstreamApi | HostedModernMtApi
APIS: dict[str, type[Api]] = {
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
    label: Annotated[str, Meta(pattern=r"^[A-Za-z0-9-]{1,64}$")] = "run"  # In its instances' names.


class RemoteService:
    def __init__(self, url: str, options: dict[str, Any]) -> None:
        try:
            self.options = msgspec.convert(options, ServiceOptions)
        except msgspec.ValidationError:  # Its message could quote a key that was put there.
            raise InputError(
                f"A service's options are api={'|'.join(APIS)}, timeout=SECONDS (up to 3600), "
                "retries=N (up to 20), concurrency=N (from 1 to 256) and label=WORD."
            ) from None
        self._api = APIS[self.options.api]
        self.url = split_address(url, "A service", self._api.key_variable).geturl().rstrip("/")

    def connect(self, languages: tuple[str, str]) -> OpenInstance:
        """Check that it answers in its API. All its instances share one client."""
        api = self._open(languages)
        api.check()
        return api.open_instance

    def delete_instances(self, languages: tuple[str, str]) -> None:
        """Delete all that have its label, whichever process made them."""
        api = self._open(languages)
        try:
            for name in api.remote_names():
                api.open_instance(name).delete()
        except EngineError as error:
            log.warning("The service still holds text, in %s*. %s", self._prefix, error)

    @property
    def _prefix(self) -> str:
        return f"bench-{self.options.label}-"

    def _open(self, languages: tuple[str, str]) -> Api:
        options = self.options
        # Only what a user typed names a system, so its address may have the key.
        key = ApiKey(self._api.key_variable, self.url, [self.url])
        client = HttpClient(key, options.timeout, options.retries, options.concurrency)
        return self._api(client, languages, self._prefix)
