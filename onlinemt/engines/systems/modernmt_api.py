"""Calls ModernMT. Each instance is a memory of its own there, and the baseline has none."""

import time
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import quote
from uuid import uuid4

from msgspec import Meta, Struct

from onlinemt.engines.http_client import HttpClient, Response
from onlinemt.engines.systems.instance import Instance, SystemLesson
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, EngineError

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
    """The hosted service, which takes JSON."""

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
        """Of the instances whose memories' names have the prefix."""
        memories = self.call(list[ModernMtMemory], "GET", "/memories")
        return [str(each.id) for each in memories if each.name.startswith(self.prefix)]

    def adapting_to(self, memory: str) -> dict[str, str]:
        return {"hints": memory}

    def call(self, kind: type[T], method: str, path: str, **fields: str) -> T:
        reply: Any = ModernMtReply[kind]  # type: ignore[valid-type]
        return self.client.decode(self.send(method, path, fields), reply).data

    def send(self, method: str, path: str, fields: dict[str, str]) -> Response:
        """Every call is a POST that names its real method, so that no text is in an address."""
        headers = {"X-HTTP-Method-Override": method} | self.client.key.header("MMT-ApiKey", "")
        return self._post(path, headers, fields)

    def _post(self, path: str, headers: dict[str, str], fields: dict[str, str]) -> Response:
        return self.client.send("POST", path, headers=headers, json=fields)


class ModernMtServerApi(HostedModernMtApi):
    """The open-source server, which takes forms and has other names for some things."""

    languages_path = "/languages"
    content_path = "/memories/{}/corpus"
    job_path = "/memories/imports/{}"

    def adapting_to(self, memory: str) -> dict[str, str]:
        return {"context_vector": f"{memory}:1"}

    def _post(self, path: str, headers: dict[str, str], fields: dict[str, str]) -> Response:
        form = {"Content-Type": "application/x-www-form-urlencoded; charset=UTF-8"}
        return self.client.send("POST", path, headers=headers | form, data=fields)


class ModernMtInstance:
    """Its memory is made for the first lesson. The API takes no blank text, so none is sent."""

    def __init__(self, api: HostedModernMtApi, remote_name: str) -> None:
        self._api, self.remote_name = api, remote_name

    def translate(self, source: str, key: str) -> str:
        if not source.strip():
            return source
        api = self._api
        fields = api.languages | (api.adapting_to(self.remote_name) if self.remote_name else {})
        return api.call(ModernMtTranslation, "GET", "/translate", q=source, **fields).translation

    def learn(self, lesson: SystemLesson) -> None:
        """PUT replaces the unit that has this `tuid`, if there is one, so a repeat adds nothing."""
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
        """ModernMT learns in the background, and a simulated translator would outrun it."""
        api, pause = self._api, FIRST_POLL_SECONDS
        deadline = time.monotonic() + api.client.timeout
        while job.progress < 1:
            if time.monotonic() + pause > deadline:
                raise EngineError(f"{api.client.url} did not learn in {api.client.timeout:g} s.")
            time.sleep(pause)
            job = api.call(ImportJob, "GET", api.job_path.format(quote(job.id, safe="")))
            pause = min(2 * pause, LONGEST_POLL_SECONDS)
