from agents.monitor import Aggregator
from tests.replies import START


def aggregator_of(replies, at=0):
    """One that has read them `at` seconds after START."""
    aggregator = Aggregator(clock=lambda: START + at)
    for reply in replies:
        aggregator.observe(reply)
    return aggregator


def names(page):
    return page.locator("#rows th")
