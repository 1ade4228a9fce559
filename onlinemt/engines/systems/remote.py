"""A running service as a system: `catstream serve` or ModernMT, each called in its own API."""

import logging
import time
from typing import Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import quote
from uuid import uuid4

import msgspec
from msgspec import Meta, Struct

from onlinemt.engines.http_client import ApiKey, HttpClient, Response, split_address
from onlinemt.engines.systems.learner import Instance, OpenInstance, SystemLesson
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, EngineError, InputError
from onlinemt.text.languages import matches

log = logging.getLogger(__name__)


class ServedLanguages(Struct):
    source: str
    target: str


class ServedSuggestion(Struct):
    suggestion: str


class ServedProfiles(Struct):
    profiles: list[str]


class CatstreamApi:
    """Calls `catstream serve`, where each instance is a profile."""

    key_variable = "CATSTREAM_TOKEN"

    def __init__(self, client: HttpClient, languages: tuple[str, str], prefix: str) -> None:
        self.client, self._languages, self._prefix = client, languages, prefix

    def check(self) -> None:
        response = self.call("GET", "/v1/languages")
        if response.status_code == 404:
            raise InputError(f"{self.client.url} is not `catstream serve`: set its option `api`.")
        served = self.client.decode(response, ServedLanguages)
        if not all(map(matches, self._languages, (served.source, served.target))):
            raise InputError(
                f"{self.client.url} translates {served.source} to {served.target}, "
                f"not {' to '.join(self._languages)}."
            )

    def open_instance(self, remote_name: str) -> Instance:
        return CatstreamInstance(self, remote_name or self._prefix + uuid4().hex)

    def remote_names(self) -> list[str]:
        """Return the names of the profiles that begin with the prefix."""
        served = self.client.decode(self.call("GET", "/v1/profiles"), ServedProfiles)
        return [name for name in served.profiles if name.startswith(self._prefix)]

    def call(self, method: str, path: str, body: dict[str, Any] | None = None) -> Response:
        return self.client.send(method, path, headers=self.client.key.header(), json=body)


class CatstreamInstance:
    """A profile of `catstream serve`. The API takes no blank text, so none is sent."""

    def __init__(self, api: CatstreamApi, remote_name: str) -> None:
        self._api, self.remote_name = api, remote_name

    def translate(self, source: str, key: str) -> str:
        return self._post("/v1/translate", source=source, id=key) if source.strip() else source

    def learn(self, lesson: SystemLesson) -> None:
        """Send the lesson as a post-edit, even a seeded pair: only that is safe to send twice."""
        if lesson.source.strip() and lesson.post_edit.strip():
            self._post(
                "/v1/post-edit", source=lesson.source, post_edit=lesson.post_edit, id=lesson.key
            )

    def delete(self) -> None:
        response = self._api.call("DELETE", f"/v1/profiles/{self.remote_name}")
        if response.status_code not in (204, 404):
            raise EngineError(self._api.client.complaint(response))

    def _post(self, path: str, **fields: str) -> str:
        response = self._api.call("POST", path, fields | {"profile": self.remote_name})
        return self._api.client.decode(response, ServedSuggestion).suggestion


FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.02, 1.0

T = TypeVar("T")


class ModernMtReply(Struct, Generic[T]):
    data: T


class ModernMtTranslation(Struct):
    translation: Annotated[str, Meta(max_length=MAX_SEGMENT_CHARACTERS)]


class ModernMtMemory(Struct):
    id: int
    name: str = ""


class ImportJob(Struct):
    id: str
    progress: float = 0.0


class HostedModernMtApi:
    """Calls the hosted ModernMT, where each instance is a memory and the baseline has none."""

    key_variable = "MMT_API_KEY"
    languages_path = "/translate/languages"
    content_path = "/memories/{}/content"
    job_path = "/import-jobs/{}"

    def __init__(self, client: HttpClient, languages: tuple[str, str], prefix: str) -> None:
        self.client, self.prefix = client, prefix
        self.languages = {"source": languages[0], "target": languages[1]}

    def check(self) -> None:
        self.call(object, "GET", self.languages_path)

    def open_instance(self, remote_name: str) -> Instance:
        return ModernMtInstance(self, remote_name)

    def remote_names(self) -> list[str]:
        """Return the ids of the memories whose names begin with the prefix."""
        memories = self.call(list[ModernMtMemory], "GET", "/memories")
        return [str(each.id) for each in memories if each.name.startswith(self.prefix)]

    def adapting_to(self, memory: str) -> dict[str, str]:
        return {"hints": memory}

    def call(self, kind: type[T], method: str, path: str, **fields: str) -> T:
        reply: Any = ModernMtReply[kind]  # type: ignore[valid-type]
        return self.client.decode(self.send(method, path, fields), reply).data

    def send(self, method: str, path: str, fields: dict[str, str]) -> Response:
        """Send a POST that names its real method, so that no text is in an address."""
        headers = {"X-HTTP-Method-Override": method} | self.client.key.header("MMT-ApiKey", "")
        return self._post(path, headers, fields)

    def _post(self, path: str, headers: dict[str, str], fields: dict[str, str]) -> Response:
        return self.client.send("POST", path, headers=headers, json=fields)


class ModernMtServerApi(HostedModernMtApi):
    """Calls ModernMT's open-source server, which takes forms and has some paths of its own."""

    languages_path = "/languages"
    content_path = "/memories/{}/corpus"
    job_path = "/memories/imports/{}"

    def adapting_to(self, memory: str) -> dict[str, str]:
        return {"context_vector": f"{memory}:1"}

    def _post(self, path: str, headers: dict[str, str], fields: dict[str, str]) -> Response:
        form = {"Content-Type": "application/x-www-form-urlencoded; charset=UTF-8"}
        return self.client.send("POST", path, headers=headers | form, data=fields)


class ModernMtInstance:
    """A ModernMT memory, made for the first lesson. The API takes no blank text."""

    def __init__(self, api: HostedModernMtApi, remote_name: str) -> None:
        self._api, self.remote_name = api, remote_name

    def translate(self, source: str, key: str) -> str:
        if not source.strip():
            return source
        api = self._api
        fields = api.languages | (api.adapting_to(self.remote_name) if self.remote_name else {})
        return api.call(ModernMtTranslation, "GET", "/translate", q=source, **fields).translation

    def learn(self, lesson: SystemLesson) -> None:
        """Add the lesson as a unit, or replace the one with its `tuid`. A repeat adds nothing."""
        if not (lesson.source.strip() and lesson.post_edit.strip()):
            return
        api = self._api
        if not self.remote_name:
            memory = api.call(ModernMtMemory, "POST", "/memories", name=api.prefix + uuid4().hex)
            self.remote_name = str(memory.id)
        unit = {"tuid": lesson.key, "sentence": lesson.source, "translation": lesson.post_edit}
        path = api.content_path.format(self.remote_name)
        self._wait_for(api.call(ImportJob, "PUT", path, **unit, **api.languages))

    def delete(self) -> None:
        response = self._api.send("DELETE", f"/memories/{self.remote_name}", {})
        if response.status_code not in (200, 404):
            raise EngineError(self._api.client.complaint(response))

    def _wait_for(self, job: ImportJob) -> None:
        """Wait until ModernMT has learned, as a simulated translator would outrun it."""
        api, pause = self._api, FIRST_POLL_SECONDS
        deadline = time.monotonic() + api.client.timeout
        while job.progress < 1:
            if time.monotonic() + pause > deadline:
                raise EngineError(f"{api.client.url} did not learn in {api.client.timeout:g} s.")
            time.sleep(pause)
            job = api.call(ImportJob, "GET", api.job_path.format(quote(job.id, safe="")))
            pause = min(2 * pause, LONGEST_POLL_SECONDS)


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
    """The address and the options that `--system` gives for a service."""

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
        """Check that the service answers, and return what opens instances on one client."""
        api = self._open(languages)
        api.check()
        return api.open_instance

    def delete_instances(self, languages: tuple[str, str]) -> None:
        """Delete every instance that has this label, whichever process made it."""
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
