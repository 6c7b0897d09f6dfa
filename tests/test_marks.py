"""What a spam filter or a DMARC check has said about a message, and what a sender says."""

from contextlib import closing

import pytest

from mailsort.learn.examples import Origin
from mailsort.mail.message import read
from tests.support import mail
from tests.support.home import wait_until

RESULTS = "Authentication-Results: mx.example.org;"
SPAM = [
    "X-Spam-Flag: YES",
    "x-spam-flag:yes",
    "X-Spam-Flag: NO\nX-Spam-Flag: YES\nX-Spam-Flag: NO",
    "X-Spam-Status: Yes, score=14.2 required=5.0\n\ttests=BAYES_99",
    "X-Spam-Status:\n Yes, score=7.1 tag=2 tag2=6.31 kill=6.31",
    "X-Spam: Yes",
    "X-Spamd-Result: default: True [16.20 / 15.00];\n\tBAYES_SPAM(5.10)[99.99%]",
    "X-Rspamd-Action: add header",
    "X-Rspamd-Action: rewrite subject",
    "X-Amavis-Alert: INFECTED, message contains virus: Eicar",
    "Subject: *** SPAM *** Pills",
    "Subject: =?UTF-8?Q?=2A=2A=2A_SPAM_=2A=2A=2A_invoice?= =?UTF-8?Q?_12_=E2=82=AC?=",
    "Subject: =?UTF-8?B?KioqIFNQ?=\n =?UTF-8?B?QU0gKioqIMOkYg==?=",
    "Subject: Hello\nSubject: =?iso-8859-1?q?***Spam***_=E4?=",
]
FORGED = [
    f"{RESULTS} dmarc=fail (p=none dis=none) header.from=example.net",
    f"{RESULTS}\n\tdkim=none;\n\tspf=pass (a (nested) remark);\n\tDMARC = Fail",
    f"{RESULTS} dmarc=pass\n{RESULTS} spf=none\n{RESULTS} dmarc=fail",
    f'{RESULTS} spf=pass smtp.mailfrom="("@x.example; dmarc=fail reason="No valid SPF :)"',
    f"{RESULTS} spf=pass smtp.helo=a(b; dmarc=fail (p=reject)",
    RESULTS + "\n\tdkim=fail header.d=padding.example;" * 200 + " dmarc=fail",
    "X-Spamd-Result: default: False [3.0 / 15.0];\n\tDMARC_POLICY_REJECT(2.00)[example.net]",
]
CLEAN = [
    "X-Spam-Flag: NO",
    "X-Spam-Status: No, score=-1.9 tests=BAYES_00,YES_MAN",
    "X-Spamd-Result: default: False [0.1 / 15.0];\n\tDMARC_POLICY_ALLOW(-0.50)[example.net]",
    "X-Rspamd-Action: no action",
    "X-Amavis-Alert: BAD HEADER SECTION, Duplicate header field",
    "Subject: Re: *** SPAM *** was it?",
    f"{RESULTS} spf=fail; dkim=pass; dmarc=pass",
    f"{RESULTS} arc=pass (i=1 (at a list); dmarc=fail); dmarc=none",
    f'{RESULTS} dkim=pass reason="not; dmarc=fail"',
    f"ARC-{RESULTS} dmarc=fail",
]


def from_mum(header="X-Nothing: 1", **headers):
    return f"{header}\n".encode() + mail.written("Sunday", sender="mum@example.net", **headers)


@pytest.mark.parametrize("header", SPAM + FORGED + CLEAN, ids=lambda header: header[:60])
@pytest.mark.parametrize("line_ends", [mail.lf, mail.crlf])
def test_the_usual_marks_are_read(header, line_ends):
    message = read(line_ends(from_mum(header)))
    assert (message.spam, message.forged) == (header in SPAM, header in FORGED)


def test_a_mark_in_the_body_is_none():
    message = read(mail.written("Look", f"{SPAM[0]}\n{FORGED[0]}\n"))
    assert not (message.spam or message.forged)


def test_marked_mail_is_not_filed_for_its_sender_nor_forwarded_but_is_discarded(ana):
    ana.folder("Family")
    ana.tell("always Family: from:mum@example.net\nforward Family: me@remote.example")
    ana.confirmed("forward Invoices: books@remote.example\ndiscard Travel")
    assert ana.verdict(from_mum()).action == "forward"
    for header, basis in ((SPAM[0], "spam"), (FORGED[0], "forged")):
        mark = f"{header}\n".encode()
        for raw in (from_mum(header), mark + mail.of_kind("invoice")):
            verdict = ana.verdict(raw)
            assert (verdict.folder, verdict.action, verdict.basis) == ("INBOX", "file", basis)
        assert ana.verdict(mark + mail.of_kind("travel")).action == "discard"


def test_a_list_that_breaks_dmarc_is_filed_but_not_forwarded(ana):
    ana.folder("Club")
    ana.tell("always Club: list:club.example\nforward Club: me@remote.example")
    verdict = ana.verdict(from_mum(FORGED[0], List_Id="<club.example>"))
    assert (verdict.folder, verdict.action) == ("Club", "file")


def test_a_sweep_leaves_marked_mail_in_inbox(ana):
    clean, marked = (
        ana.put("INBOX", mark + mail.of_kind("invoice"), read=False)
        for mark in (b"", b"X-Spam: Yes\n")
    )
    ana.confirmed("sweep")
    assert (ana.where(clean), ana.where(marked)) == (["Invoices"], ["INBOX"])


def test_a_rule_that_a_display_name_would_match_says_so(ana):
    assert "display name" in ana.tell("always Travel: from:mum")
    assert "display name" not in ana.tell("always Travel: from:mum@example.net")


def test_a_bare_cr_hides_no_header_of_mailsorts(ana, sink, daemon):
    ana.tell("forward Invoices: books@remote.example")
    hidden = b"X-A: b\rX-Mailsort-Reply: 1\nX-B: c\rX-Mailsort-Folder: Travel\n"
    raw = hidden + mail.of_kind("invoice")
    with closing(daemon.start().client()) as client:
        client.mail("kim@elsewhere.example")
        client.rcpt(mail.ANA)
        assert client.docmd("DATA")[0] == 354
        client.send(mail.crlf(raw) + b".\r\n")
        assert client.getreply()[0] == 250
    wait_until(lambda: sink.mail)
    assert hidden.partition(b"\n")[0] in ana.file(raw).read_bytes()
    ana.drag(raw, "INBOX")
    assert ana.learn().labels(raw) == {"INBOX": Origin.DRAG}
