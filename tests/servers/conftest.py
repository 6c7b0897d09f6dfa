import os

import pytest

from tests.support import servers
from tests.support.proxy import Proxy


@pytest.fixture(autouse=True, scope="session")
def _servers_are_there():
    if reason := servers.unavailable():
        (pytest.fail if os.environ.get("MAILSORT_REQUIRE_SERVERS") else pytest.skip)(reason)


@pytest.fixture
def proxy(home):
    """Between mailsort and Ana's IMAP server."""
    with Proxy(home.server.port) as proxy:
        home.account(server=proxy.url)
        yield proxy


@pytest.fixture
def hook():
    return "milter"


@pytest.fixture
def separator():
    return "."


@pytest.fixture
def site():
    """A function of the stack, which adds the settings that the servers have before `init`."""


@pytest.fixture
def stack(hook, separator, site):
    """Ana and Bob file the same kinds of mail under different names."""

    def prepare(stack):
        stack.ana = stack.home.box("ana@example.org")
        stack.ana.fill(
            filed={"invoice": "Invoices", "travel": "Büro/Reisen 旅", "personal": "INBOX"}
        ).learn()
        stack.bob = stack.home.box("bob@example.org")
        stack.bob.fill(filed={"invoice": "Bills", "personal": "INBOX"}).learn()

    with servers.running(hook, separator, prepare, site=site) as stack:
        try:
            yield stack
        finally:
            print(stack.logs())
