"""A server that release 0.1.0 wired. tests/fixtures has what its `init` wrote and printed."""

import shutil
from pathlib import Path

from tests.support import mail, servers
from tests.support.daemon import Daemon
from tests.support.mail import ANA, BOB

OLD = Path(__file__).parents[1] / "fixtures" / "wiring-0.1.0"


def wire_as_the_release_did(stack):
    def filled_in(path):
        text = path.read_text().replace("@ROOT@", str(stack.root))
        return text.replace("@SINK@", str(stack.sink.port))

    shutil.copytree(OLD / "etc", stack.home.root, dirs_exist_ok=True)
    for path in stack.home.root.rglob("*"):
        if path.is_file():
            path.write_text(filled_in(path))
    servers.shell("sh", input=filled_in(OLD / f"wire-{servers.DOVECOT_VERSION}.sh"))
    stack.home.configure(learning={"welcome": False})
    stack.daemon = Daemon(stack.home, servers.MAIL_UID)


def mail_is_sorted(stack):
    for recipients in ([ANA], [ANA, BOB]):
        assert stack.delivered(mail.of_kind("invoice"), *recipients) == ["Invoices"]


def test_it_still_sorts_and_one_step_renews_its_wiring():
    with servers.running(hook=None, prepare=wire_as_the_release_did) as stack:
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
