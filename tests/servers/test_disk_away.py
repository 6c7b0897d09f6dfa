"""While the mail's disk is away, so are the users' Sieve scripts, and Dovecot does not say so."""

import pytest

from mailsort.mail import wire
from mailsort.state.ledger import opened
from tests.support import mail, servers
from tests.support.home import wait_until
from tests.support.mail import ANA

FLAGGED = "\\Flagged"


@pytest.fixture
def site():
    def holding_incoming_mail(stack):
        hold = "check_sender_access inline:{kim@remote.example=HOLD}"
        stack.postconf("-e", f"smtpd_data_restrictions = {hold}")
        stack.own_script(ANA, 'require "imap4flags"; if exists "X-Flag" { addflag "\\\\Flagged"; }')

    return holding_incoming_mail


def first_tried_without_the_disk(stack):
    """Two invoices, of which Ana's script flags the first. Each has its verdict by then."""
    sent = [stack.send(field + mail.of_kind("invoice")) for field in (b"X-Flag: 1\n", b"")]
    root = stack.root / "disk/mail"
    away = root.rename(root.with_name("away"))
    servers.shell("postsuper", "-c", stack.postfix, "-H", "ALL")
    stack.flush()
    wait_until(lambda: (stack.root / "postfix.log").read_text().count(" status=") >= len(sent))
    away.rename(root)
    wait_until(lambda: stack.flush() or not (stack.queued() or stack.queued()))
    return sent


def test_mail_that_the_users_script_flags_is_not_forwarded(stack):
    stack.ana.tell("forward Invoices: books@remote.example")
    flagged, other = first_tried_without_the_disk(stack)
    stack.ana.learn()
    wait_until(lambda: any(sent.content.endswith(mail.crlf(other)) for sent in stack.sink.mail))
    assert (stack.flags(flagged), stack.flags(other)) == ({"INBOX": {FLAGGED}}, {"Invoices": set()})
    with opened(stack.ana.user, wait=60) as ledger:
        assert [act.identity for act in ledger.journal.forwards_since(0)] == [wire.identity(other)]


def test_mail_that_the_users_script_flags_is_not_dropped(stack):
    stack.daemon.stop()
    stack.daemon.start(sorting={"delete_discards": True})
    stack.ana.confirmed("discard Invoices")
    flagged, other = first_tried_without_the_disk(stack)
    assert (stack.flags(flagged), stack.flags(other)) == ({"INBOX": {FLAGGED}}, {})
