"""Each site is wired while it runs, still does what it did, and is as it was once unwired."""

import subprocess

import pytest

from tests.servers import sites
from tests.support import mail, servers
from tests.support.mail import ANA


@pytest.mark.parametrize("site", sites.SITES, ids=lambda site: site.__name__)
def test_wiring_breaks_nothing_and_is_reversed(site):
    checks = []
    with servers.running(hook=None, site=lambda stack: checks.append(site(stack))) as stack:
        try:
            wire_and_unwire(stack, *checks)
        finally:
            print(stack.logs())


def wire_and_unwire(stack, still_holds):
    still_holds(stack)
    before = stack.settings()
    stack.wire("milter")
    ana = stack.home.box().fill().learn()
    stack.reload()
    stack.daemon.start()

    for port in (None, *getattr(stack, "submission_ports", ())):
        verdicts = stack.daemon.log.count(" action=")
        assert stack.delivered(mail.of_kind("invoice"), port=port) == ["Invoices"]
        assert stack.daemon.log.count(" action=") == verdicts + 1
        sites.command_is_answered(stack, ana, port)
    assert "hook=sieve" not in stack.daemon.log
    still_holds(stack)
    stored = len(ana.files())
    done = stack.doctor()
    assert done.returncode == 0 and "doveadm" not in done.stdout, done.stdout
    assert "mail gets through" in done.stdout and len(ana.files()) == stored
    group = (stack.root / "disk/state").stat().st_gid
    as_mail_user = {"user": servers.MAIL_UID, "group": group, "cwd": "/"}
    subprocess.run(
        ["doveadm", "-c", stack.dovecot, "mailbox", "list", "-u", ANA], check=True, **as_mail_user
    )

    wired = stack.settings()
    servers.shell("sh", input=stack.init().stdout)
    assert stack.settings() == wired
    servers.shell("sh", stack.home.root / "unwire.sh")
    assert stack.settings() == before
    assert not list(stack.root.glob("site/mailsort-*"))
