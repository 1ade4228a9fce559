import asyncio

import pytest
from tenacity import wait_none

from agents.gateway import bodies, client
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


def next_slice(gateway):
    return asyncio.run(client.next_slice.retry_with(wait=wait_none())(gateway, "legal", "model"))


def test_a_migration_outlasts_a_worker_that_is_away():
    assert next_slice(FailingGateway([UnavailableError("Away.")] * (client.ATTEMPTS - 1))).done


@pytest.mark.parametrize(("error", "calls"), [(UnavailableError, client.ATTEMPTS), (InputError, 1)])
def test_a_migration_ends_with_the_error_that_lasts(error, calls):
    gateway = FailingGateway([error("No.")] * 10)
    with pytest.raises(error, match="No"):
        next_slice(gateway)
    assert gateway.calls == calls
