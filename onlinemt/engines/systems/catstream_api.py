"""Calls `catstream serve`. Each instance is a profile of its own there."""

from typing import Any
from uuid import uuid4

from msgspec import Struct

from onlinemt.engines.http_client import HttpClient, Response
from onlinemt.engines.systems.instance import Instance, SystemLesson
from onlinemt.errors import EngineError, InputError
from onlinemt.text.languages import matches


class ServedLanguages(Struct):
    source: str
    target: str


class ServedSuggestion(Struct):
    suggestion: str


class ServedProfiles(Struct):
    profiles: list[str]


class CatstreamApi:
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
        """Of the instances whose names have the prefix."""
        served = self.client.decode(self.call("GET", "/v1/profiles"), ServedProfiles)
        return [name for name in served.profiles if name.startswith(self._prefix)]

    def call(self, method: str, path: str, body: dict[str, Any] | None = None) -> Response:
        return self.client.send(method, path, headers=self.client.key.header(), json=body)


class CatstreamInstance:
    """The API takes no blank text, so none is sent."""

    def __init__(self, api: CatstreamApi, remote_name: str) -> None:
        self._api, self.remote_name = api, remote_name

    def translate(self, source: str, key: str) -> str:
        return self._post("/v1/translate", source=source, id=key) if source.strip() else source

    def learn(self, lesson: SystemLesson) -> None:
        """A seeded pair goes as a post-edit too, since only those can safely be sent twice."""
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
