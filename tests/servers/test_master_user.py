"""A whole server that `init` wires for IMAP: sorted at delivery, and learned by a master user."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from mailsort.admin.servers import capacity, doveconf
from mailsort.admin.servers.dovecot import Dovecot
from mailsort.learn.examples import Origin
from mailsort.state.ledger import opened
from tests.support import imap_servers, mail, servers
from tests.support.home import wait_until
from tests.support.imap_home import ImapBox
from tests.support.mail import ANA, BOB

NOBODY = 65534
FILED = {"invoice": "Invoices", "travel": "Büro/Reisen 旅", "personal": "INBOX"}


def box(stack, address=ANA, login=None):
    stack.home.server = SimpleNamespace(prefix="", separator=".", client=stack.imap)
    return ImapBox(stack.home, address, login or address)


def replace_userdb(stack, old, new):
    stack.dovecot.write_text(re.sub(r"(?s)userdb.*?\n\}\n", "", stack.dovecot.read_text()))
    stack.add_to_dovecot(old, new)


def mdbox(stack):
    """With the ACL plugin, under which a master user has no rights of its own."""
    stack.add_to_dovecot(
        "mail_location = mdbox:~/mdbox\nmail_plugins = acl\nplugin {\n  acl = vfile\n}",
        "mail_driver = mdbox\nmail_path = ~/mdbox\nmail_plugins {\n  acl = yes\n}\n"
        "acl_driver = vfile",
    )


def encrypted(stack):
    stack.add_to_dovecot(imap_servers.encrypting(stack.root))


def hashed_paths(stack):
    stack.add_to_dovecot(
        "mail_location = maildir:ROOT/disk/mail/%1n/%u",
        "mail_path = ROOT/disk/mail/%{user | substr(0,1)}/%{user}",
    )


def system_users(stack):
    """Two accounts that every Debian has, games and man, with uids 5 and 6."""
    (stack.root / "disk/mail").chmod(0o1777)
    replace_userdb(stack, "userdb {\n  driver = passwd\n}", "userdb passwd {\n}")
    stack.add_to_dovecot("first_valid_uid = 5\nlast_valid_uid = 6")
    stack.add_to_dovecot(
        "auth_username_format = %Ln\nmail_location = maildir:ROOT/disk/mail/%u",
        "auth_username_format = %{user | username | lower}\nmail_path = ROOT/disk/mail/%{user}",
    )
    (stack.postfix / "mailboxes").write_text("games@example.org x\nman@example.org x\n")


@contextmanager
def wired(site, *options, uid=servers.MAIL_UID):
    def wire(stack):
        stack.wire("milter", *options, uid=uid)

    with servers.running(None, site=site, prepare=wire) as stack:
        try:
            yield stack
        finally:
            print(stack.logs())


def test_mail_in_mdbox_is_sorted_learned_swept_forwarded_and_commanded():
    with wired(mdbox) as stack:
        ana = box(stack).fill(filed=FILED)
        stack.daemon.start(learning={"poll_seconds": 0.5})
        assert stack.delivered(mail.of_kind("personal")) == ["INBOX"]  # Sieve names a new user
        wait_until(ana.user.filter_path.exists)
        raw = mail.of_kind("travel")
        assert stack.delivered(raw) == ["Büro.Reisen 旅"] and "hook=milter" in stack.daemon.log
        ana.drag(raw, "Invoices")
        wait_until(lambda: ana.labels(raw) == {"Invoices": Origin.DRAG})

        unfiled = ana.put("INBOX", mail.of_kind("invoice"), read=False)
        ana.confirmed("sweep")
        assert ana.where(unfiled) == ["Invoices"]
        command = mail.written("forward Invoices: books@remote.example", sender=ANA)
        stack.send(command, "sort@example.org", sender=ANA, login=ANA)
        [reply] = wait_until(ana.replies)
        ana.tell(re.search(r"You can send: (confirm \w+)", mail.text_of(reply))[1])
        stack.send(mail.of_kind("invoice"))
        wait_until(lambda: stack.sink.mail)
        assert stack.doctor().stdout.endswith("All is well.\n")


@pytest.mark.parametrize("site", [encrypted, hashed_paths])
def test_init_chooses_imap_and_mail_is_sorted_at_delivery(site):
    with wired(site) as stack:
        assert stack.home.config.imap and not stack.home.config.maildir
        box(stack).fill(filed=FILED)
        assert stack.home.run("learn", ANA).returncode == 0
        stack.daemon.start()
        assert stack.delivered(mail.of_kind("invoice")) == ["Invoices"]
        stored = [path.read_bytes() for path in (stack.root / "disk/mail").rglob("*,S=*")]
        assert stored and all(raw.startswith(b"CRYPTED") == (site is encrypted) for raw in stored)


def test_system_users_are_served_by_a_daemon_that_cannot_read_their_mail():
    with wired(
        system_users, "--owner", "nobody:nogroup", "--domain", "example.org", uid=NOBODY
    ) as stack:
        games = box(stack, "games@example.org", "games").fill(filed=FILED)
        man = box(stack, "man@example.org", "man").fill(filed={**FILED, "invoice": "Bills"})
        homes = [path.stat() for path in (stack.root / "disk/mail").iterdir()]
        assert {(home.st_uid, home.st_mode & 0o005) for home in homes} == {(5, 0), (6, 0)}
        stack.daemon.start(imap={"users": ["games", "man"]})  # unnamed, they count as services
        wait_until(lambda: games.user.filter_path.exists() and man.user.filter_path.exists())
        for user, folder in ((games, "Invoices"), (man, "Bills")):
            assert stack.delivered(mail.of_kind("invoice", to=user.address), user.address) == [
                folder
            ]
        assert stack.doctor().stdout.endswith("All is well.\n")


def test_the_master_user_works_from_loopback_alone_and_goes_with_the_wiring():
    def log_in(password, source=None):
        with IMAPClient("127.0.0.1", stack.imap_port, ssl=False, timeout=60) as client:
            if source:  # as a trusted proxy tells where its client is
                client.id_({"x-originating-ip": source})
            client.plain_login("mailsort", password, BOB)

    def trusting_a_proxy(stack):
        stack.add_to_dovecot("login_trusted_networks = 127.0.0.1\nauth_failure_delay = 0")

    with wired(trusting_a_proxy, "--imap") as stack:
        file = stack.home.root / "imap-password"
        password = file.read_text().strip()
        assert password not in stack.printed + stack.settings()[2]
        assert (file.stat().st_mode & 0o777, file.stat().st_uid) == (0o600, servers.MAIL_UID)
        assert stack.init().returncode == 0 and file.read_text().strip() == password
        log_in(password)
        for attempt in ((password, "192.0.2.1"), ("wrong",)):
            with pytest.raises(LoginError):
                log_in(*attempt)
        servers.shell("sh", stack.home.root / "unwire.sh")
        assert "master = yes" not in stack.settings()[2]


def test_a_switch_from_maildirs_keeps_the_ledger_and_reads_what_was_encrypted(stack):
    def examples():
        with opened(ana.user) as ledger:
            return {one.identity: (one.folder, one.origin) for one in ledger.messages.examples()}

    ana = box(stack)
    ana.drag(ana.held_in("Invoices")[0], "INBOX")
    encrypted(stack)
    stack.reload()
    ana, cy = box(stack), box(stack, "cy@example.org")  # sessions with the new settings
    cy.arrive(mail.of_kind("personal"))  # all of Cy's mail is encrypted
    hidden = {user: user.put("Secrets", mail.of_kind("project"), read=False) for user in (ana, cy)}
    stack.daemon.stop()
    for user, raw in hidden.items():
        user.tell("add Secrets: zebra")
        user.confirmed("discard Secrets")
        assert user.labels(raw) == {}
    before, history = examples(), ana.history()

    imap = {"server": f"imap://127.0.0.1:{stack.imap_port}", "master_user": "mailsort"}
    imap["password_file"] = str(stack.home.root / "imap-password")
    stack.home.configure(maildir=None, imap=imap)
    stack.wire("milter")
    stack.reload()
    for user, raw in hidden.items():
        assert "discards" in user.tell("folders") and user.preferences.votes
        assert user.labels(raw) == {"Secrets": Origin.FOUND}
    assert examples().items() > before.items() and len(examples()) == len(before) + 1
    assert ana.history() == history
    stack.daemon.start()
    assert stack.delivered(mail.of_kind("travel")) == ["Büro.Reisen 旅"]


def test_no_mail_is_dropped_for_the_next_owner_of_an_address():
    with wired(mdbox) as stack:
        stack.home.configure(sorting={"delete_discards": True}, learning={"watch": False})
        ana = box(stack).fill(filed=FILED)
        assert stack.home.run("learn", ANA).returncode == 0
        ana.tell("always Invoices: subject:zebra")
        ana.confirmed("discard Invoices")
        assert ana.verdict(mail.written("Zebra")).action == "discard"
        ana.imap.logout()
        shutil.rmtree(stack.root / "disk/mail/example.org/ana")
        assert ana.verdict(mail.written("Zebra")).action == "file"
        assert stack.home.run("learn", ANA).stdout.startswith(f"{ANA}: 0 examples")


def test_too_few_imap_processes_are_reported():
    dovecot = Dovecot(Path("/d"), "2.3", doveconf.parse("service imap {\n process_limit = 10\n}"))
    config = SimpleNamespace(imap=True, learning=SimpleNamespace(watch=True))
    assert not list(capacity.faults(config, dovecot, users=5))
    assert "process_limit = 16" in next(capacity.faults(config, dovecot, users=6)).fix
