"""LMTP and the pipe, for an address that has no Maildir."""

import os
import shutil

import pytest

from tests.support import mail
from tests.support.mail import ANA, BOB

NO_SOCKET = "echo 'connect(auth-userdb) failed: No such file or directory' >&2; exit 75"


def doveadm(home, script):
    home.configure(learning={"doveadm": ["sh", "-c", script, "doveadm"]})


def piped(home, to, **options):
    return home.run("deliver", to, input=mail.of_kind("personal"), **options).returncode


def mailboxes(home):
    """How many new messages each has."""
    homes = home.root.glob("mail/*/*")
    return {path.name: len(list(path.glob("Maildir/new/*"))) for path in homes}


def test_a_known_users_mail_waits_for_their_maildir(ana, home, daemon):
    home.box(BOB)
    shutil.rmtree(ana.root)
    doveadm(home, "exit 0")
    assert piped(home, "ana+shop@example.org") == 75
    assert daemon.start().send(mail.of_kind("personal"), ANA, BOB) == [451, 250]
    assert not ana.root.exists()


def test_a_new_mailbox_with_a_home_gets_its_first_mail(home, daemon):
    for name in ("ana", "bob"):
        (home.root / "mail/example.org" / name).mkdir(parents=True)
    assert piped(home, ANA) == 0
    to = ("bob+x@example.org", "nobody@example.org")
    assert daemon.start().send(mail.of_kind("personal"), *to) == [250, 550]
    assert mailboxes(home) == {"ana": 1, "bob": 1}


@pytest.mark.parametrize(
    ("script", "to", "status", "made"),
    [
        ("exit 0", "bob+x@example.org", 0, {"bob": 1}),
        (f"echo {BOB}", "robert@example.org", 0, {"bob": 1}),
        ("exit 0", "b*@example.org", 67, {}),
        ("exit 67", BOB, 67, {}),
        (NO_SOCKET, BOB, 75, {}),
    ],
)
def test_dovecot_says_who_is_new(home, script, to, status, made):
    home.box()
    doveadm(home, script)
    assert (piped(home, to), mailboxes(home)) == (status, {"ana": 0} | made)


def test_an_empty_mail_root_defers_whatever_dovecot_says(home):
    (home.root / "mail").mkdir()
    doveadm(home, "exit 0")
    assert (piped(home, BOB), mailboxes(home)) == (75, {})


def test_a_dovecot_that_is_absent_or_only_installed_leaves_a_stranger_refused(home):
    home.box()
    home.configure(learning={"doveadm": ["doveadm"]})
    only_here = {"PATH": str(home.root)}
    assert piped(home, BOB, env=os.environ | only_here) == 67
    (home.root / "doveadm").write_text(f"#!/bin/sh\n{NO_SOCKET}\n")
    (home.root / "doveadm").chmod(0o755)
    assert piped(home, BOB, env=os.environ | only_here) == 67
    home.serve()
    assert piped(home, BOB, env=os.environ | only_here) == 75
