import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.tokens import ADMINISTRATOR, Caller, Person, Rank, TokenFile, Tokens, cookie_of
from onlinemt import InputError
from onlinemt.memory.history import Role

ANA = Person("ana", ("legal", "medical"), Role.REVIEWER)
# What version 1 stores for the token "sesame".
VERSION_1 = """{"version": 1, "tokens": [{"time": 1798000000.0,
  "person": {"name": "ana", "profiles": ["legal"], "role": "reviewer"},
  "hash": "204fa078a66540c4406ed2a7e3edae3ac48b91d4225c0bc4bca05559a709dcf7"}]}"""


def test_a_file_of_version_1_is_read(tmp_path):
    (tmp_path / "tokens.json").write_text(VERSION_1)
    tokens = Tokens("admin", TokenFile(tmp_path))
    assert tokens.holder("sesame") == Caller(Rank.REVIEWER, "ana", ("legal",))


def test_nothing_in_the_file_opens_the_server(tmp_path):
    people = TokenFile(tmp_path / "data")
    token, tokens, text = people.add(ANA), Tokens("admin", people), people.path.read_text()
    assert tokens.holder(token).name == "ana"
    assert token not in text
    assert cookie_of(token) not in text
    stored = json.loads(text)["tokens"][0]["hash"]
    assert {tokens.holder(stored), tokens.holder_of_cookie(stored), tokens.holder("")} == {None}
    assert people.path.stat().st_mode & 0o077 == 0


def test_a_token_that_another_process_revokes_is_refused_at_once(tmp_path):
    token, tokens = TokenFile(tmp_path).add(ANA), Tokens("admin", TokenFile(tmp_path))
    assert tokens.holder(token)
    with pytest.raises(InputError, match="has a token already"):
        TokenFile(tmp_path).add(ANA)
    TokenFile(tmp_path).revoke("ana")
    assert tokens.holder(token) is None
    with pytest.raises(InputError, match="has no token"):
        TokenFile(tmp_path).revoke("ana")


def test_changes_at_the_same_moment_are_all_kept(tmp_path):
    people = [Person(str(n), ("legal",)) for n in range(12)]
    with ThreadPoolExecutor(6) as threads:
        made = list(threads.map(lambda person: TokenFile(tmp_path).add(person), people))
    tokens = Tokens("admin", TokenFile(tmp_path))
    assert [tokens.holder(token).name for token in made] == [person.name for person in people]


@pytest.mark.parametrize(
    ("data", "reason"),
    [(b"", "damaged"), (b"\xff", "damaged"), (b"[]", "damaged"), (b'{"version": 2}', "upgrade")],
)
def test_a_file_that_cannot_be_read_admits_no_person_and_is_left_as_it_is(tmp_path, data, reason):
    people = TokenFile(tmp_path)
    token, tokens = people.add(ANA), Tokens("admin", people)
    assert tokens.holder(token)
    people.path.write_bytes(data)
    assert (tokens.holder(token), tokens.holder("admin")) == (None, ADMINISTRATOR)
    with pytest.raises(InputError, match=reason):
        people.add(Person("ben", ("legal",)))
    assert people.path.read_bytes() == data
