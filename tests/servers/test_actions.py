"""Forwarding and discarding, in the milter's path and through mailsort's own LMTP hook."""

import base64
import subprocess

import dkim
import pytest

from mailsort.state import filters
from mailsort.state.locks import locked
from tests.support import mail
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB
from tests.support.servers import MAIL_UID

pytestmark = pytest.mark.parametrize("hook", ["milter", "lmtp"])


def test_a_forward_keeps_its_dkim_signature_and_the_local_copy(stack):
    key = subprocess.check_output(["openssl", "genrsa", "-traditional", "2048"])
    public = subprocess.run(
        ["openssl", "rsa", "-pubout", "-outform", "DER"], input=key, capture_output=True
    )
    raw = mail.crlf(mail.of_kind("invoice") + b".a dot\ntrailing space \n")
    raw = dkim.sign(raw, b"s", b"power.example", key, canonicalize=(b"simple", b"simple")) + raw
    stack.ana.tell("forward Invoices: books@remote.example")
    stack.send(raw)
    [forward] = wait_until(lambda: stack.sink.mail)
    record = b"v=DKIM1; k=rsa; p=" + base64.b64encode(public.stdout)
    assert dkim.verify(forward.content, dnsfunc=lambda name, timeout: record)
    assert forward.rcpt_tos == ["books@remote.example"]
    assert b"x-mailsort" not in forward.content.lower()
    assert stack.ana.where(raw) == ["Invoices"]


def test_a_forward_survives_a_client_that_deletes_the_message_at_once(stack):
    stack.ana.tell("forward Invoices: books@remote.example")
    with locked(stack.ana.user.lock_path, 30):  # so that no sync sees it
        raw = stack.send(mail.of_kind("invoice") + (b"-" * 70 + b"\n") * 40_000)
        stack.settle()
        stack.ana.file(raw).unlink()
        assert {path.stat().st_uid for path in stack.ana.user.state.rglob("*")} == {MAIL_UID}
    [forward] = wait_until(lambda: stack.sink.mail)
    assert forward.content.endswith(mail.crlf(raw))


def test_two_users_who_forward_to_each_other_stop_after_one_round(stack):
    stack.ana.tell(f"forward Invoices: {BOB}")
    stack.bob.tell(f"forward Bills: {ANA}")
    raw = stack.send(mail.of_kind("invoice"))
    wait_until(lambda: "it has been forwarded before" in stack.daemon.log)
    stack.settle()
    assert stack.daemon.log.count(": forwarded ") == 2
    assert (stack.ana.where(raw), stack.bob.where(raw)) == (["Invoices"] * 2, ["Bills"])


def test_a_discard_leaves_the_other_copies_and_can_be_dragged_back(stack):
    stack.ana.confirmed("discard Invoices")
    raw = stack.send(mail.of_kind("invoice"), ANA, BOB)
    stack.settle()
    assert (stack.ana.where(raw), stack.bob.where(raw)) == (["Trash"], ["Bills"])
    with stack.imap() as imap:
        imap.select_folder("Trash")
        imap.move(imap.search("SEEN"), "INBOX")
    wait_until(lambda: filters.load(stack.ana.user).model.dragged.any())
    assert list(stack.ana.labels(raw)) == ["INBOX"]


def test_only_the_admins_setting_drops_mail_and_only_for_that_user(stack):
    stack.daemon.stop()
    stack.daemon.start(sorting={"delete_discards": True})
    stack.ana.confirmed("discard Invoices")
    raw = stack.send(mail.of_kind("invoice"), "team@example.org")
    stack.settle()
    assert (stack.ana.where(raw), stack.bob.where(raw)) == ([], ["Bills"])
    assert "It was discarded" in stack.ana.tell(f"why {mail.parsed(raw)['Subject']}")
