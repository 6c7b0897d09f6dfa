"""No mail is filed where someone else can read it, and no stranger's delivery teaches."""

from contextlib import closing, contextmanager

import pytest

from mailsort.learn.sent import Sent
from mailsort.mail import route
from mailsort.state.ledger import opened
from tests.support import imap_servers, mail
from tests.support.imap_home import ImapHome
from tests.support.imap_servers import by_version
from tests.support.mail import ANA

ACL = by_version(
    "mail_plugins = acl\nprotocol imap {\n  mail_plugins = acl imap_acl\n}\n"
    "plugin {\n  acl = vfile\n}\n",
    "mail_plugins {\n  acl = yes\n}\nprotocol imap {\n  mail_plugins {\n    imap_acl = yes\n  }\n"
    "}\nacl_driver = vfile\n",
)


@contextmanager
def account_at(tmp_path, settings):
    with imap_servers.dovecot(settings) as server, closing(ImapHome(tmp_path, server)) as home:
        yield home.box()


@pytest.mark.parametrize(("prefix", "listed"), [("Team", "children"), ("Work/All", "yes")])
def test_nothing_is_filed_in_a_hidden_public_namespace(tmp_path, prefix, listed):
    def settings(server):
        path = f"{server.root}/homes/public"
        place = by_version(f"location = maildir:{path}", f"mail_path = {path}")
        return (
            f"namespace team {{\n  type = public\n  separator = /\n  prefix = {prefix}/\n"
            f"  hidden = yes\n  list = {listed}\n  {place}\n}}\n"
        )

    with account_at(tmp_path, settings) as ana:
        filed = {"invoice": f"{prefix}/Bills", "project": "Work/Project", "personal": "INBOX"}
        ana.fill(filed=filed).learn()
        assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["INBOX"]
        assert ana.where(ana.deliver(mail.of_kind("project"))) == ["Work/Project"]
        assert "Bills" not in ana.tell("folders")


def test_nothing_is_filed_in_a_folder_that_has_more_readers_than_inbox(tmp_path):
    with account_at(tmp_path, ACL) as ana:
        ana.fill().imap.setacl("INBOX", "assistant", "lr")
        ana.imap.setacl("Travel", "assistant", "lr")
        ana.learn().imap.setacl("Invoices", "colleague", "lr")
        assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["INBOX"]
        assert ana.where(ana.deliver(mail.of_kind("travel"))) == ["Travel"]
        assert "Invoices" not in ana.tell("folders")


def test_nor_in_such_a_folder_of_a_maildir(ana):
    (ana.path("Invoices") / "dovecot-acl").write_text("user=bob lr\n")
    (ana.path("Travel") / "dovecot-acl").write_text("owner lrwstipekxa\nanyone p\n-user=bob r\n")
    assert ana.where(ana.learn().deliver(mail.of_kind("invoice"))) == ["INBOX"]
    assert ana.where(ana.deliver(mail.of_kind("travel"))) == ["Travel"]


def with_detail_mailboxes(stack):
    stack.add_to_dovecot("lmtp_save_to_detail_mailbox = yes")


@pytest.mark.parametrize("site", [with_detail_mailboxes])
def test_mail_that_a_stranger_sends_into_sent_or_archive_teaches_nothing(stack):
    ana = stack.ana
    for name in ("Sent", "Archive"):
        ana.folder(name)
    ana.learn()
    as_ana = mail.written("Hello", sender=ANA, to="crook@elsewhere.example")
    bills = [mail.of_kind("invoice") for _ in range(30)]
    stack.send(as_ana, "ana+Sent@example.org")
    for raw in bills:
        stack.send(raw, "ana+Archive@example.org")
    stack.settle()
    assert ana.where(as_ana) == ["Sent"] and len(ana.held_in("Archive")) == 30
    ana.read(bills[0])
    ana.learn().read(bills[1])
    for is_afresh in (False, True):
        if is_afresh:
            assert stack.home.run("erase", ANA).returncode == 0
        assert not any(map(ana.learn().labels, bills))
        with opened(ana.user) as ledger:
            assert not Sent(ledger.sent.hashes()).writes_to("crook@elsewhere.example")
    assert ana.verdict(mail.of_kind("invoice")).folder == "Invoices"


LMTP = "Return-Path: <x@y>\nDelivered-To: ana+Sent@example.org\nReceived: by mx with LMTP id 1\n"


@pytest.mark.parametrize(
    ("trace", "author", "is_own"),
    [
        ("", "alias@example.org", True),
        ("Received: from a by b with mapi id 15\n", ANA, True),
        ("Return-Path: <a@b>\nReceived: from pc by smtp with ESMTPSA id 7\n", "a@b.example", True),
        (f"{LMTP}Received: from pc by mx with ESMTPSA id 7\n", ANA, True),
        (f"{LMTP}Received: from pc by mx with ESMTPSA id 7\n", mail.BOB, False),
        (f"{LMTP}Received: by mx with ESMTPS id 7\nReceived: by x with ESMTPSA\n", ANA, False),
        (LMTP, ANA, False),
    ],
)
def test_mail_in_sent_is_the_users_own_if_a_client_stored_it_or_they_logged_in(
    trace, author, is_own
):
    assert route.is_own_sent_mail(trace.encode() + mail.written(sender=author), ANA) == is_own
