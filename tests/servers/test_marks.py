"""Mail that the server has marked, in the milter's path and through mailsort's own LMTP hook."""

import pytest

from tests.support import mail
from tests.support.home import wait_until

SPAM = b"X-Spam-Flag: YES\n"
ENCODED = b"Subject: =?UTF-8?Q?=2A=2A=2A_SPAM_=2A=2A=2A_invoice_=E2=82=AC?=\n"
FORGED = b"Authentication-Results: mx.example.org; dmarc=fail header.from=example.net\n"


@pytest.mark.parametrize("hook", ["milter", "lmtp"])
def test_marked_mail_is_not_forwarded_spares_the_cap_and_dodges_no_discard(stack):
    stack.daemon.stop()
    stack.daemon.start(forward={"per_hour": 1})
    stack.ana.folder("Family")
    stack.ana.confirmed(
        "always Family: from:mum@example.net\nforward Family: me@remote.example\ndiscard Invoices"
    )
    for mark in (SPAM, ENCODED, FORGED):
        assert stack.delivered(mark + mail.written("Pills", sender="mum@example.net")) == ["INBOX"]
        assert stack.delivered(mark + mail.of_kind("invoice")) == ["Trash"]
    assert stack.delivered(mail.written("Sunday", sender="mum@example.net")) == ["Family"]
    [forward] = wait_until(lambda: stack.sink.mail)
    assert b"Sunday" in forward.content
