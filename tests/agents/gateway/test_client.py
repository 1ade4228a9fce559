import asyncio

import pytest

from agents.gateway import backups, bodies, client
from agents.gateway.rpc import UnavailableError
from onlinemt import InputError


class FailingGateway:
    def __init__(self, errors):
        self.errors, self.calls = list(errors), 0

    async def migrate(self, profile, model):
        self.calls += 1
        if self.errors:
            raise self.errors.pop(0)
        return bodies.ProgressBody(done=True, rebuilt=0, entries=0)


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch):
    sleep = asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(0))


def migrate(gateway):
    return asyncio.run(client.until_done(lambda: gateway.migrate("legal", "model"), print))


def test_a_migration_outlasts_a_worker_that_is_away():
    gateway = FailingGateway([UnavailableError("Away.")] * (backups.ATTEMPTS - 1))
    assert (migrate(gateway), gateway.calls) == (None, backups.ATTEMPTS)


@pytest.mark.parametrize(
    ("error", "calls"), [(UnavailableError, backups.ATTEMPTS), (InputError, 1)]
)
def test_a_migration_ends_with_the_error_that_lasts(error, calls):
    gateway = FailingGateway([error("No.")] * 10)
    with pytest.raises(error, match="No"):
        migrate(gateway)
    assert gateway.calls == calls
