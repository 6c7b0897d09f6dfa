"""SMTP in, the milter, Dovecot's LMTP and Sieve, IMAP out."""

import re
import signal
import socket

import pytest

from mailsort.mail import wire
from tests.support import mail, servers
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

ASKING = pytest.mark.parametrize("hook", ["milter", "milter-socket"])


def stored(stack, box, raw):
    stack.settle()
    return box.file(raw).read_bytes()


def own_headers(raw):
    return re.findall(rb"(?im)^x-mailsort-.*?(?=\r?$)", wire.split(raw)[0])


def is_unaltered(copy, raw):
    header, body = wire.split(mail.lf(raw))
    copied_header, copied_body = wire.split(mail.lf(copy))
    return copied_body == body and header in copied_header


@pytest.mark.parametrize(
    ("hook", "separator"), [("milter", "."), ("milter", "/"), ("milter-header-only", ".")]
)
def test_mail_is_in_the_right_imap_folder(stack, separator):
    expected = {"Invoices": "invoice", f"Büro{separator}Reisen 旅": "travel", "INBOX": "personal"}
    sent = {folder: stack.send(mail.of_kind(kind)) for folder, kind in expected.items()}
    stack.settle()
    with stack.imap() as imap:
        for folder, raw in sent.items():
            imap.select_folder(folder)
            [fetched] = imap.fetch(imap.search("UNSEEN"), ["RFC822"]).values()
            assert is_unaltered(fetched[b"RFC822"], raw)
            assert len(own_headers(fetched[b"RFC822"])) == 1
            assert mail.parsed(fetched[b"RFC822"])["X-Mailsort-Folder"] == folder.replace(".", "/")
    queue_id = re.search(r"(\w+): message-id", stack.logs())[1]
    assert f"{queue_id}: hook=milter user={ANA}" in stack.daemon.log
    assert "hook=sieve" not in stack.daemon.log
    assert not re.search("Error|Warning", (stack.root / "dovecot.log").read_text())
    stack.ana.learn()
    assert [stack.ana.labels(raw) for raw in sent.values()] == [{}, {}, {}]


@pytest.mark.parametrize("separator", [".\nprefix = INBOX.", "/\nprefix = INBOX/"])
def test_folders_are_found_under_an_inbox_prefix(stack):
    stack.ana.folder("Trash")
    stack.ana.confirmed("discard Invoices")
    travel, invoice = (stack.send(mail.of_kind(kind)) for kind in ("travel", "invoice"))
    stack.settle()
    assert (stack.ana.where(travel), stack.ana.where(invoice)) == (["Büro/Reisen 旅"], ["Trash"])


@ASKING
def test_two_recipients_a_bcc_and_an_alias_are_each_sorted_and_see_nothing_of_the_other(stack):
    for recipients in (
        (ANA, BOB),
        (BOB, ANA),
        ("team@example.org",),
        ("Ana+shop@Example.org", BOB),
    ):
        raw = stack.send(mail.of_kind("invoice", to="list@remote.example"), *recipients)
        anas, bobs = stored(stack, stack.ana, raw), stored(stack, stack.bob, raw)
        assert (stack.ana.where(raw), stack.bob.where(raw)) == (["Invoices"], ["Bills"])
        assert own_headers(anas) == [b"X-Mailsort-Folder: Invoices"]
        assert own_headers(bobs) == [b"X-Mailsort-Folder: Bills"]
        assert b"bob@" not in anas.lower() and b"ana@" not in bobs.lower()
    raw = stack.send(mail.of_kind("travel"), "sales@example.org")
    stack.settle()
    assert stack.ana.where(raw) == ["Büro/Reisen 旅"]


def test_a_mailbox_that_is_also_an_alias_leaks_nothing_to_the_others(stack):
    for folder in ("Private", "Geheim Ü"):
        cy = stack.home.box("cy@example.org")
        cy.folder(folder)
        cy.tell(f"always {folder}: from:@example")
        raw = stack.send(mail.of_kind("invoice"), cy.address)
        assert own_headers(stored(stack, stack.bob, raw)) == [b"X-Mailsort-Folder: Bills"]
        assert cy.where(raw) == [folder]
        left = own_headers(stack.sink.mail.pop().content)
        assert re.fullmatch(rb"X-Mailsort-Ticket: [0-9a-f]{32}", b"".join(left))


@pytest.mark.parametrize("script", ['reject "no";', 'redirect "a@remote.example";'])
def test_a_bounce_or_a_redirect_does_not_show_the_folder(stack, script):
    sieve = stack.ana.root.parent / ".dovecot.sieve"
    sieve.write_text(f'require "reject"; {script}')
    stack.send(mail.of_kind("invoice"))
    wait_until(lambda: stack.sink.mail)
    assert b"@mail.example>" in stack.sink.mail[0].content  # the message's own headers are there
    assert b"Invoices" not in stack.sink.mail[0].content


def test_outgoing_mail_is_left_alone(stack):
    raw = stack.send(mail.of_kind("invoice"), "friend@remote.example", sender=ANA, login=ANA)
    stack.settle()
    assert stack.sink.mail[0].content.endswith(mail.crlf(raw))
    assert "hook=" not in stack.daemon.log


def test_a_users_own_sieve_rule_wins_and_is_no_correction(stack):
    stack.ana.folder("Mine")
    sieve = stack.ana.root.parent / ".dovecot.sieve"
    sieve.write_text(
        'require "fileinto"; if address :domain "from" "power.example" { fileinto "Mine"; }'
    )
    mine = stack.send(
        mail.of_kind("invoice").replace(b"From: ", b"From: x@power.example, ", 1), ANA
    )
    other = stack.send(mail.of_kind("travel"))
    stack.settle()
    assert (stack.ana.where(mine), stack.ana.where(other)) == (["Mine"], ["Büro/Reisen 旅"])
    assert "No lessons" in stack.ana.tell("history")


def test_the_copy_that_a_users_own_rule_makes_is_no_drag(stack):
    stack.ana.folder("Copies")
    sieve = stack.ana.root.parent / ".dovecot.sieve"
    sieve.write_text('require ["fileinto", "copy"]; fileinto :copy "Copies";')
    raw = stack.send(mail.of_kind("invoice"))
    stack.settle()
    assert stack.ana.where(raw) == ["Copies", "Invoices"]
    assert "No lessons" in stack.ana.tell("history")

    stored_by_rule = stack.ana.held_in("Copies")[0]
    attached = b"Subject: fwd\nMIME-Version: 1.0\nContent-Type: message/rfc822\n\n" + stored_by_rule
    stack.send(attached, "friend@remote.example", sender=ANA)
    assert wait_until(lambda: stack.sink.mail)[0].content.endswith(mail.crlf(stored_by_rule))


@ASKING
@pytest.mark.parametrize("state", ["stopped", "frozen"])
def test_without_the_daemon_mail_reaches_inbox_and_forged_verdicts_steer_nothing(stack, state):
    stack.ana.folder("Urgent")
    if state == "stopped":
        stack.daemon.stop()
    else:
        stack.daemon.process.send_signal(signal.SIGSTOP)
    stamp = f"X-Mailsort-Stamp: {ANA}//file//Urgent//Urgent//Urgent//\n".encode()
    forged = (
        stamp
        + stamp.replace(b"Stamp", b"Verdict")
        + (mail.SAMPLES / "forged-verdict.eml").read_bytes()
    )
    stack.send(forged)
    if state == "frozen" and "socket_dir" in stack.printed:  # Dovecot's own timeout defers
        wait_until(lambda: "status=deferred" in stack.logs() or stack.ana.where(forged))
        stack.daemon.stop()
        stack.flush()
    assert own_headers(stored(stack, stack.ana, forged)) == []
    assert stack.ana.where(forged) == ["INBOX"]


def test_the_milter_deletes_forged_headers_without_help_from_header_checks(stack):
    servers.shell("postconf", "-c", stack.postfix, "-e", "header_checks =")
    servers.shell("postfix", "-c", stack.postfix, "reload")
    wait_until(lambda: "reload --" in stack.logs())
    raw = stack.send(b"X-Old-Check: kept\n" + (mail.SAMPLES / "forged-verdict.eml").read_bytes())
    copy = stored(stack, stack.ana, raw)
    assert b"X-Old-Check" in copy
    assert own_headers(copy) == [b"X-Mailsort-Folder: INBOX"]


def test_earlier_header_checks_still_work_and_attached_mail_is_untouched(stack):
    inner = b"X-Mailsort-Folder: Old\nSubject: inner\n\ntext\n"
    raw = (
        b"X-Old-Check: x\nSubject: outer\nMIME-Version: 1.0\nContent-Type: message/rfc822\n\n"
        + inner
    )
    stack.send(
        b"Date: Tue, 1 Dec 2026 09:00:00 +0000\nFrom: a@b.example\nMessage-ID: <1@b>\n" + raw
    )
    stack.settle()
    [copy] = [copy for copy in stack.ana.held_in("INBOX") if b"outer" in copy]
    assert b"X-Old-Check" not in copy and copy.endswith(inner)


@pytest.mark.parametrize("transport", ["unix", "tcp"])
def test_the_awkward_cases_of_the_protocol(stack, transport):
    if transport == "tcp":
        listen = f"127.0.0.1:{servers.free_port()}"
        stack.home.configure(milter={"listen": listen})
        stack.daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded" in stack.daemon.log)
        servers.shell("postconf", "-c", stack.postfix, "-e", f"smtpd_milters = inet:{listen}")
        servers.shell("postfix", "-c", stack.postfix, "reload")
        wait_until(lambda: "reload --" in stack.logs())
    invoice = mail.of_kind
    cases = {
        invoice("invoice"): "Invoices",
        invoice("personal"): "INBOX",
        b"X-Same: 1\nX-Same: 2\nX-Folded: a\n b\n\tc\n" + invoice("invoice"): "Invoices",
        b"X-Bytes: \xe4\xff\n" + invoice("travel"): "Büro/Reisen 旅",
        wire.split(invoice("personal"))[0] + b"\n": "INBOX",
        b"X-Large: " + b"\n ".join([b"x" * 80] * 1000) + b"\n" + invoice("invoice"): "Invoices",
        invoice("invoice") + (b"-" * 99 + b"\n") * 200_000: "Invoices",
    }
    with stack.smtp() as dropped:
        dropped.ehlo(), dropped.mail("a@remote.example"), dropped.rcpt(BOB), dropped.docmd("DATA")
        dropped.send(b"Subject: cut short\r\n\r\nhalf")
        dropped.sock.shutdown(socket.SHUT_RDWR)
    with stack.smtp() as client:
        client.ehlo(), client.rset(), client.ehlo()
        for raw in cases:
            client.mail("a@remote.example"), client.rcpt(BOB), client.rset()
            client.sendmail("a@remote.example", [ANA], mail.crlf(raw))
    for raw, folder in cases.items():
        # With any milter, Postfix itself cuts a header at 60,000 bytes.
        uncut = raw[raw.index(b"From:") :] if raw.startswith(b"X-Large") else raw
        assert is_unaltered(stored(stack, stack.ana, raw), uncut)
        assert stack.ana.where(raw) == [folder]
    assert stack.daemon.log.count("hook=milter") == len(cases)
    assert "hook=sieve" not in stack.daemon.log and "warning: milter" not in stack.logs()


def test_doctor_passes_a_sound_set_up_and_names_the_fix_for_a_broken_one(stack):
    stack.send(mail.of_kind("invoice"))
    done = stack.home.run("doctor", *stack.options)
    assert done.returncode == 0, done.stdout
    assert re.search(rf"{ANA}: last verdict \d{{4}}.* last lesson never", done.stdout)
    before = stack.settings()
    servers.shell("sh", input=stack.init().stdout)
    assert stack.settings() == before

    servers.shell("postconf", "-c", stack.postfix, "-e", "smtpd_milters =")
    (stack.dovecot.parent / "mailsort.conf").unlink()
    (stack.root / "disk/state").chmod(0o755)
    stack.daemon.stop()
    done = stack.home.run("doctor", *stack.options)
    assert done.returncode == 1
    failures = "\n".join(re.findall(r"FAIL .*\n +\S.*", done.stdout))
    for expected in ("smtpd_milters", "Dovecot lacks", "chmod 700", "milter does not answer"):
        assert expected in failures


@ASKING
def test_to_matches_a_bcc_to_an_alias_or_a_plus_address(stack):
    stack.ana.tell("always Invoices: to:sales@example.org")
    stack.ana.tell("always Invoices: to:ana+shop@example.org")
    stack.bob.tell("always Bills: to:ana+shop@example.org")
    expected = {
        ("sales@example.org",): ["Invoices"],
        ("ana+shop@example.org",): ["Invoices"],
        (ANA,): ["INBOX"],
        ("ana+shop@example.org", BOB): ["Invoices"],
    }
    for recipients, folders in expected.items():
        raw = stack.send(mail.of_kind("personal", to="kim@remote.example"), *recipients)
        stack.settle()
        assert stack.ana.where(raw) == folders, recipients
    assert stack.bob.where(raw) == ["INBOX"] and b"ana+" not in stack.bob.file(raw).read_bytes()
