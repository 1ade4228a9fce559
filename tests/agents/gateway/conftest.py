from tests.browser import browser, page
from tests.serving import name, server

__all__ = ["browser", "name", "page", "server"]
