import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy is imported

from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from tests.support import imap_servers, language_model, mail
from tests.support.daemon import Daemon, Sink
from tests.support.home import Home
from tests.support.imap_home import ImapHome

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    language_model.provide()


@pytest.fixture(autouse=True)
def _same_mail():
    mail.start_again()


@pytest.fixture(scope="session")
def dovecot():
    with imap_servers.dovecot() as server:
        yield server


@pytest.fixture(scope="session")
def bare_dovecot():
    with imap_servers.dovecot(imap_servers.offering(imap_servers.BARE)) as server:
        yield server


@pytest.fixture(scope="session")
def cyrus():
    with imap_servers.cyrus() as server:
        yield server


def pytest_generate_tests(metafunc):
    """A test with the mark `back_ends` runs on each that it names: "maildir", or a server above."""
    mark = metafunc.definition.get_closest_marker("back_ends")
    if mark and "back_end" in metafunc.fixturenames:
        metafunc.parametrize("back_end", mark.args)


@pytest.fixture
def back_end():
    return "maildir"


@pytest.fixture
def home(tmp_path, back_end, request):
    """A config, and one user with an empty mailbox."""
    if back_end == "maildir":
        yield Home(tmp_path)
    else:
        with closing(ImapHome(tmp_path, request.getfixturevalue(back_end))) as home:
            yield home


@pytest.fixture
def ana(home):
    """A user whose invented mail is filed and learned."""
    return home.box().fill().learn()


@pytest.fixture
def daemon(home):
    """Not yet started."""
    daemon = Daemon(home)
    yield daemon
    daemon.stop()
    print(daemon.log[-5000:])


@pytest.fixture
def sink(home):
    """The relay for forwards."""
    sink = Sink().start()
    home.configure(forward={"relay": f"127.0.0.1:{sink.port}"})
    yield sink
    sink.stop()
