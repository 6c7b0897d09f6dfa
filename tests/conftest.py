import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy is imported

import pytest
from hypothesis import HealthCheck, settings

from tests.support import mail
from tests.support.daemon import Daemon, Sink
from tests.support.home import Home

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _same_mail():
    mail.start_again()


@pytest.fixture
def home(tmp_path):
    """A config, and one user with an empty Maildir."""
    return Home(tmp_path)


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
