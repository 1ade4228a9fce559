"""What a person's own token lets them do, on every route."""

import asyncio
import re
from typing import NamedTuple
from urllib.parse import quote

import pytest
from aiohttp import ClientSession, web

from agents.gateway import access, api
from agents.gateway.access import profile_of_key
from agents.gateway.protocols import routing
from agents.tokens import Person, Rank, TokenFile
from agents.web import listening
from tests.agents.gateway.protocols.calls import by_form, by_query
from tests.serving import Server, served

TOKEN = "the-administrator"
PAIR = {"source": "zorblat", "target": "quimera"}
EDIT = {"source": "zorblat", "post_edit": "quimera"}
BODIES = {
    "translate": {"source": "zorblat"},
    "translate_batch": {"segments": [{"source": "zorblat"}]},
    "explain": {"source": "zorblat"},
    "post_edit": EDIT,
    "check": PAIR,
    "add_term": PAIR,
    "seed": {"pairs": [PAIR]},
    "review_entry": {"accepted": True},
    "review_term": PAIR | {"accepted": True},
}
# Written out, so that a route cannot be opened by a slip.
ADMINISTRATORS = """delete set_role migrate back_up upload_backup finish_restore
    list_tokens add_token revoke_token"""
REVIEWERS = "list_doubts review_entry review_term seed report report_as_csv export"
TOOLS = {
    "/get": {"q": "zorblat", "langpair": "en|es"},
    "/set": {"seg": "zorblat", "tra": "quimera", "langpair": "en|es"},
    "/update": {"seg": "zorblat", "newtra": "quimera", "langpair": "en|es"},
    "/translate": {"q": "zorblat", "langpair": "en|es"},
    "/translate?": {"q": "zorblat", "source": "en", "target": "es"},
    "/suggest": {"q": "zorblat", "s": "quimera", "source": "en", "target": "es"},
}


class Member(Server):
    def __init__(self, admin, name, profile, role):
        person = {"name": name, "profiles": [profile, f"{profile}-too"], "role": role}
        self.name, self.token = name, admin.expect("POST", "/v1/tokens", person)["token"]
        super().__init__(admin.url, token=self.token)


class Colleagues(NamedTuple):
    path: str
    ana: Member
    ben: Member
    reviewer: Member


@pytest.fixture(scope="module")
def admin(toy_model_folder, tmp_path_factory):
    flags = "--model", toy_model_folder, "--data", tmp_path_factory.mktemp("data")
    with served(*flags, "--token", TOKEN) as server:
        yield Server(server.url, token=TOKEN)


@pytest.fixture
def team(admin, name):
    roles = {"ana": "translator", "ben": "translator", "rita": "reviewer"}
    members = (Member(admin, f"{who}-{name}", name, role) for who, role in roles.items())
    return Colleagues(f"/v1/profiles/{name}", *members)


def call(caller, route, profile, **fields):
    names = {"profile": profile, "translator": fields.get("translator", caller.name)}
    path = re.sub(r"{(\w+)}", lambda found: names.get(found[1], "x"), route.path)
    body = BODIES.get(route.action.__name__)
    if route.action.__name__ == "remove_term":
        path += f"?source=zorblat&target=quimera&translator={names['translator']}"
    if body and "{profile}" not in route.path:
        fields["profile"] = profile
    return caller.call(route.method, path, body and body | fields)


def routes_of(actions):
    found = [route for route in api.ROUTES if route.action.__name__ in actions.split()]
    assert len(found) == len(actions.split())
    return found


def test_a_lower_rank_is_refused(team, name):
    team.ana.post_edit("zorblat", "quimera")
    for route in routes_of(ADMINISTRATORS):
        assert call(team.reviewer, route, name).status == 403, route
    for route in routes_of(f"{ADMINISTRATORS} {REVIEWERS}"):
        assert call(team.ana, route, name).status == 403, route
    for route in routes_of(REVIEWERS):
        assert call(team.reviewer, route, name).status in (200, 204, 404), route


def test_no_route_reaches_another_profile(admin, team, name):
    admin.post_edit("zorblat", "secreto", profile=(other := f"{name}-other"))
    for route in api.ROUTES:
        has_profile = "{profile}" in route.path or route.action.__name__ in BODIES
        if has_profile and route.needs < Rank.ADMINISTRATOR:
            assert call(team.reviewer, route, other).status == 403, route
    for path, fields in TOOLS.items():
        assert by_form(team.reviewer, f"/v1/profiles/{other}{path}", **fields).status == 403
    assert team.reviewer.call("GET", f"{team.path}/report?run=monday").status == 403
    team.ana.translate("zorblat")
    assert team.ana.expect("GET", "/v1/profiles")["profiles"] == [name]
    described = admin.expect("GET", f"/v1/profiles/{other}")
    assert (described["translators"], described.get("reviewers")) == ({"default": 1}, None)


def test_nobody_acts_under_another_name(admin, team, name):
    team.ben.post_edit("zorblat", "quimera")
    (entry,) = team.ben.expect("GET", f"{team.path}/translators/{team.ben.name}")["entries"]
    named = "translate translate_batch explain post_edit add_term remove_term seed review_term"
    for route in routes_of(named):
        assert call(team.reviewer, route, name, translator=team.ben.name).status == 403, route
    verdict = {"accepted": True, "translator": team.ben.name}
    review = team.reviewer.call("POST", f"{team.path}/entries/{entry['id']}/review", verdict)
    assert review.status == 403
    assert admin.expect("GET", team.path)["translators"] == {team.ben.name: 1}


@pytest.mark.parametrize(("path", "field"), [("/update", "key"), ("/suggest", "api_key")])
def test_a_tool_teaches_under_its_tokens_name_and_first_profile(admin, team, path, field):
    claimed = {"user": "boss", "client_id": 42, "translator": "boss", field: team.ana.token}
    assert by_form(Server(admin.url), path, **TOOLS[path], **claimed).status == 200
    assert admin.expect("GET", team.path)["translators"] == {team.ana.name: 1}


def test_a_persons_token_outranks_the_administrators_among_a_jobs_keys(admin, team, name):
    keys = f"{TOKEN},acme,{team.ana.token}"
    assert by_form(Server(admin.url), "/set", **TOOLS["/set"], key=keys).status == 200
    private = quote(profile_of_key(name, "acme"), safe="")
    assert admin.expect("GET", f"/v1/profiles/{private}")["translators"] == {team.ana.name: 1}
    assert team.ben.translate("zorblat") == "zorblat"
    assert team.ben.expect("GET", "/v1/profiles")["profiles"] == [name]


def test_a_translator_undoes_only_their_own_work_and_a_reviewer_anyones(admin, team):
    for member in team.ana, team.ben:
        member.post_edit("zorblat", "quimera")
        member.post_edit("gaxa", "esfinge")
    bens = f"{team.path}/translators/{team.ben.name}"
    entry = f"{team.path}/entries/{team.ben.expect('GET', bens)['entries'][0]['id']}"
    for path in bens, f"{bens}?since=2020-01-01", entry:
        assert team.ana.call("DELETE", path).status == 403
    assert team.ana.call("GET", bens).status == 403
    team.ben.expect("DELETE", entry)
    assert admin.expect("GET", team.path)["translators"] == {team.ana.name: 2, team.ben.name: 1}
    team.reviewer.expect("DELETE", bens)
    team.ana.expect("DELETE", f"{team.path}/translators/{team.ana.name}?since=2020-01-01")
    assert admin.expect("GET", team.path)["translators"] == {}


def test_a_translator_cannot_date_a_post_edit_out_of_an_undo(admin, team):
    edit = {"source": "zorblat", "post_edit": "quimera", "time": 1_500_000_000}
    assert team.ana.call("POST", "/v1/post-edit", edit).status == 403
    team.reviewer.expect("POST", "/v1/post-edit", edit)
    assert admin.expect("GET", team.path)["translators"] == {team.reviewer.name: 1}


def test_a_translator_removes_only_their_own_terms(team):
    terms = f"{team.path}/terms"
    team.ben.expect("POST", terms, PAIR)
    team.ben.expect("POST", terms, {"source": "law", "target": "ley", "forbidden": True})
    before = team.ana.expect("GET", terms)
    for method, query, body in [
        ("DELETE", "?source=zorblat", None),
        ("DELETE", "?source=Zorblat&target=quimera", None),
        ("POST", "", PAIR),
        ("POST", "", PAIR | {"forbidden": True}),
        ("POST", "", {"target": "quimera", "forbidden": True}),
        ("POST", "", {"source": "law", "target": "ley"}),
    ]:
        assert team.ana.call(method, terms + query, body).status == 403, (query, body)
    assert team.ana.expect("GET", terms) == before
    team.ben.expect("DELETE", f"{terms}?source=zorblat&target=quimera")
    team.reviewer.expect("DELETE", f"{terms}?source=law")
    assert team.ana.expect("GET", terms)["terms"] == []


def test_a_reviewers_token_gives_its_post_edits_their_rank_even_after_a_deletion(admin, team):
    source = "The law is new."
    for _ in range(2):
        team.reviewer.post_edit(source, "La norma está nueva.")
        team.ana.post_edit(source, "La ley es nueva.")
        assert team.ben.translate(source) == "La norma está nueva."
        assert team.ben.expect("GET", team.path)["reviewers"] == [team.reviewer.name]
        admin.expect("DELETE", team.path)


def test_the_live_page_the_metrics_and_weblates_hook_are_the_administrators(admin, team):
    for path in "/live/", "/live/state", "/live/copy", "/live/metrics", "/metrics":
        assert team.reviewer.call("GET", path).status == 403
    assert by_form(team.reviewer, f"{team.path}/weblate", action="x").status == 403
    pages = "/", "/static/editor.js", "/live/static/theme.css", "/editor/settings", "/openapi.json"
    for path in *pages, "/omegat.groovy", "/readyz":
        assert team.ana.call("GET", path).status == 200, path
    assert admin.call("GET", "/live/state").status == 200


def test_a_revoked_token_and_its_cookie_are_refused_at_once(admin, team, name):
    browser = Server(admin.url)
    signed_in = browser.call("GET", f"/?token={team.ana.token}")
    cookie = {"Cookie": signed_in.headers["Set-Cookie"].partition(";")[0]}
    me = {"name": team.ana.name, "role": "translator", "profiles": [name, f"{name}-too"]}
    assert browser.call("GET", "/v1/me", headers=cookie).json == me
    elsewhere = cookie | {"Sec-Fetch-Site": "cross-site"}
    assert browser.call("POST", "/v1/post-edit", EDIT, elsewhere).status == 403
    assert team.ana.name.encode() in admin.call("GET", "/v1/tokens").body
    assert admin.call("DELETE", f"/v1/tokens/{team.ana.name}?target_language=es").status == 400
    admin.expect("DELETE", f"/v1/tokens/{team.ana.name}")
    assert browser.call("GET", "/v1/me", headers=cookie).status == 401
    assert team.ana.call("GET", "/v1/me").status == 401
    assert by_query(browser, "/authkey", key=team.ana.token).status == 401
    assert admin.call("DELETE", f"/v1/tokens/{team.ana.name}").status == 404
    assert team.ben.call("GET", "/v1/me").status == 200


def test_a_server_without_a_token_makes_none(server):
    response = server.call("POST", "/v1/tokens", {"name": "ana", "profiles": ["legal"]})
    assert (response.status, "CATSTREAM_TOKEN" in response.json["error"]) == (400, True)


def test_a_new_route_is_the_administrators(tmp_path):
    assert api.Route("GET", "/v1/new", print).needs is Rank.ADMINISTRATOR
    assert routing.Endpoint("/new", dict, print).needs is Rank.ADMINISTRATOR

    async def page(request):
        return web.Response()

    async def statuses(*tokens):
        app = web.Application(middlewares=[api.explain, access.closed_but_for([])])
        app.router.add_get("/new", page)
        async with (
            listening(app, "127.0.0.1", 0, TOKEN, people=TokenFile(tmp_path)) as url,
            ClientSession(url) as session,
        ):
            return [(await session.get("/new", params={"token": each})).status for each in tokens]

    token = TokenFile(tmp_path).add(Person("ana", ("legal",)))
    assert asyncio.run(statuses(token, TOKEN)) == [403, 200]
