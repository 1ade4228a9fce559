import asyncio

import pytest
from aiohttp import ClientSession, web

from agents.web import check_exposure, listening
from onlinemt.errors import InputError

TOKEN = "sésame"


def application():
    async def text(request):
        return web.Response(text="a user's text")

    app = web.Application()
    app.add_routes([web.get("/", text), web.route("*", "/text", text)])
    return app


def status(token, path, headers=None, method="GET"):
    async def ask():
        async with (
            listening(application(), "127.0.0.1", 0, token) as url,
            ClientSession() as client,
            client.request(method, url + path, headers=headers) as response,
        ):
            assert response.ok or "a user's text" not in await response.text()
            return response.status

    return asyncio.run(ask())


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example.com"])
def test_listening_beyond_loopback_needs_a_token(host):
    for missing in None, "":
        with pytest.raises(InputError, match="CATSTREAM_TOKEN"):
            check_exposure(host, missing)
    check_exposure(host, TOKEN)


@pytest.mark.parametrize(
    ("path", "headers", "expected"),
    [
        ("/", {}, 401),
        ("/text", {}, 401),
        ("/nowhere", {}, 401),
        ("/text", {"Authorization": "Bearer wrong"}, 401),
        ("/text?token=", {}, 401),
        ("/text", {"Authorization": f"Bearer {TOKEN}"}, 200),
        (f"/text?token={TOKEN}", {}, 200),
        (f"/text?key={TOKEN}", {}, 200),
        ("/healthz", {}, 200),
    ],
)
def test_a_token_guards_all_but_the_health_check(path, headers, expected):
    assert status(TOKEN, path, headers) == expected


@pytest.mark.parametrize(
    ("method", "path", "headers", "expected"),
    [
        ("POST", "/text", {}, 200),
        ("GET", "/text", {"Host": "localhost:8000"}, 200),
        ("GET", "/text", {"Host": "[::1]:8000"}, 200),
        ("GET", "/text", {"Host": "rebound.example.com"}, 403),
        ("GET", "/text", {"Host": "localhost:port"}, 403),
        ("POST", "/text", {"Origin": "https://example.com"}, 403),
        ("GET", "/text", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("GET", "/", {"Sec-Fetch-Site": "cross-site"}, 200),
    ],
)
def test_without_a_token_other_sites_pages_are_refused(method, path, headers, expected):
    assert status(None, path, headers, method) == expected


def test_a_port_in_use_is_bad_input():
    async def listen_twice():
        async with listening(application(), "127.0.0.1", 0) as url:
            port = int(url.rpartition(":")[2])
            with pytest.raises(InputError, match=f"port {port}"):
                async with listening(application(), "127.0.0.1", port):
                    pass

    asyncio.run(listen_twice())


def test_a_malformed_request_leaves_its_token_in_no_log(caplog):
    async def ask():
        async with listening(application(), "127.0.0.1", 0, "sesame") as url:
            reader, writer = await asyncio.open_connection("127.0.0.1", url.rpartition(":")[2])
            writer.write(b"GET /text?key=sesame&q=two words HTTP/1.1\r\n\r\n")
            answer = await reader.readline()
            writer.close()
            return answer

    assert b" 400 " in asyncio.run(ask())
    assert "sesame" not in caplog.text
