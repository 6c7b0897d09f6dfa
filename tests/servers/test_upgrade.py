"""A server that an earlier release wired. tests/fixtures has what its `init` wrote and printed."""

import shutil
from functools import partial
from pathlib import Path

import pytest

from tests.support import mail, servers
from tests.support.daemon import Daemon
from tests.support.mail import ANA, BOB

FIXTURES = Path(__file__).parents[1] / "fixtures"


def wire_as_the_release_did(release, stack):
    def filled_in(path):
        text = path.read_text().replace("@ROOT@", str(stack.root))
        return text.replace("@SINK@", str(stack.sink.port))

    old = FIXTURES / f"wiring-{release}"
    shutil.copytree(old / "etc", stack.home.root, dirs_exist_ok=True)
    for path in stack.home.root.rglob("*"):
        if path.is_file():
            path.write_text(filled_in(path))
    servers.shell("sh", input=filled_in(old / f"wire-{servers.DOVECOT_VERSION}.sh"))
    stack.home.configure(learning={"welcome": False})
    stack.daemon = Daemon(stack.home, servers.MAIL_UID)


def mail_is_sorted(stack):
    for recipients in ([ANA], [ANA, BOB]):
        assert stack.delivered(mail.of_kind("invoice"), *recipients) == ["Invoices"]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_it_still_sorts_and_one_step_renews_its_wiring(release):
    with servers.running(hook=None, prepare=partial(wire_as_the_release_did, release)) as stack:
        stack.home.box().fill().learn()
        stack.daemon.start()
        mail_is_sorted(stack)
        assert "mailsort init" in stack.doctor().stdout

        script = stack.init().stdout
        mail_is_sorted(stack)  # the new files are in place, and the script has not run
        servers.shell("sh", input=script)
        stack.reload()
        mail_is_sorted(stack)
        done = stack.doctor()
        assert done.returncode == 0, done.stdout
        main, _, dovecot = stack.settings()
        assert "outgoing" not in main and main.count("milter.sock") == 2
        assert not list(stack.dovecot.parent.glob("conf.d/*")) and "obey.sieve" in dovecot

        servers.shell("sh", stack.home.root / "unwire.sh")
        assert "mailsort" not in "".join(stack.settings())
