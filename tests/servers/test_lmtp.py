"""Postfix delivering to mailsort's own LMTP hook."""

import pytest

from tests.support import mail, servers
from tests.support.daemon import Daemon
from tests.support.home import Home
from tests.support.mail import ANA, BOB

pytestmark = pytest.mark.parametrize("hook", ["lmtp"])


def test_several_recipients_smtputf8_long_lines_and_40_megabytes(stack):
    joerg = stack.home.box("jörg@example.org")
    several = stack.send(mail.of_kind("invoice"), ANA, BOB, joerg.address)
    long = stack.send(mail.of_kind("invoice") + b"-" * 5000 + b"\n")
    large = stack.send(mail.of_kind("invoice") + (b"." * 99 + b"\n") * 420_000)
    stack.settle()
    assert [box.where(several) for box in (stack.ana, stack.bob, joerg)] == [
        ["Invoices"],
        ["Bills"],
        ["INBOX"],
    ]
    assert b"bob@" not in stack.ana.file(several).read_bytes()
    assert stack.ana.where(long) == ["Invoices"]
    assert stack.ana.file(large).read_bytes().endswith(mail.crlf(large))
    with stack.imap() as imap:
        imap.select_folder("Invoices")
        assert len(imap.search("UNSEEN")) == 3
    assert stack.home.run("doctor", *stack.options).returncode == 0


def test_mail_waits_in_the_queue_while_the_daemon_is_down(stack):
    stack.daemon.stop()
    raw = stack.send(mail.of_kind("invoice"))
    servers.wait_until(lambda: "status=deferred" in stack.logs())
    stack.daemon.start()
    stack.flush()
    stack.settle()
    assert stack.ana.where(raw) == ["Invoices"]


def test_two_instances_each_serve_their_own_users_behind_one_postfix(stack, tmp_path):
    second = Daemon(Home(tmp_path))
    bob = second.home.box(BOB).fill(filed={"invoice": "Elsewhere", "personal": "INBOX"}).learn()
    try:
        route = f"inline:{{ {BOB}=lmtp:inet:{second.start().home.config.lmtp.listen} }}"
        servers.shell("postconf", "-c", stack.postfix, "-e", f"transport_maps = {route}")
        servers.shell("postfix", "-c", stack.postfix, "reload")
        servers.wait_until(lambda: "reload --" in stack.logs())
        raw = stack.send(mail.of_kind("invoice"), ANA, BOB)
        stack.settle()
    finally:
        second.stop()
    assert (stack.ana.where(raw), bob.where(raw), stack.bob.where(raw)) == (
        ["Invoices"],
        ["Elsewhere"],
        [],
    )
    assert BOB not in stack.daemon.log and ANA not in second.log
