"""The ways in which a real Dovecot names and stores mail."""

import re
from contextlib import contextmanager

import pytest

from mailsort.learn.examples import Origin
from mailsort.mailbox.maildir import reading as maildir
from tests.support import mail, servers
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB


def for_version(old, new):
    return old if servers.DOVECOT_VERSION == "2.3" else new


LISTESCAPE = for_version(
    "mail_plugins = listescape\n", 'mailbox_list_storage_escape_char = "\\\\"\n'
)


@contextmanager
def site(settings, hook="milter", invoices="Invoices", separator="/"):

    def add_settings(stack):
        (stack.dovecot.parent / "conf.d/10-site.conf").write_text(settings)

    def prepare(stack):
        stack.ana = stack.home.box().fill(filed={"invoice": invoices, "personal": "INBOX"}).learn()

    with servers.running(hook, separator, prepare, site=add_settings) as stack:
        try:
            yield stack
        finally:
            print(stack.logs())


def holds(stack, mailbox, raw):
    with stack.imap() as imap:
        imap.select_folder(mailbox, readonly=True)
        return bool(imap.search(["HEADER", "Message-ID", mail.parsed(raw)["Message-ID"]]))


def sent(stack, kind):
    raw = stack.send(mail.of_kind(kind))
    stack.settle()
    return raw


@pytest.mark.parametrize(
    ("separator", "stored", "mailbox"),
    [
        ("/", r"Web/shop\2eexample", "Web/shop.example"),
        (".", r"Tax/24\2f25", "Tax.24/25"),
        ("/", "Bu\u0308ro", "Bu\u0308ro"),
    ],
)
def test_sieve_and_sweep_reach_an_escaped_or_decomposed_name(separator, stored, mailbox):
    with site(LISTESCAPE, invoices=stored, separator=separator) as stack:
        assert holds(stack, mailbox, sent(stack, "invoice"))
        stack.daemon.stop()
        waiting = stack.ana.put("INBOX", mail.of_kind("invoice"), read=False)
        name = stack.ana.file(waiting).name
        stack.ana.tell("confirm " + stack.ana.tell("sweep").split()[-1])
        assert stack.ana.file(waiting).name.startswith(name)  # mailsort's own move renames it
        assert holds(stack, mailbox, waiting)


@pytest.mark.parametrize("hook", ["milter", "lmtp"])
def test_a_discard_makes_the_servers_trash_under_its_prefix(hook):
    settings = 'namespace inbox {\n  prefix = INBOX.\n  mailbox "Müll" {\n'
    settings += "    special_use = \\Trash\n  }\n}\n"
    with site(settings, hook, separator=".") as stack:
        stack.ana.confirmed("discard Invoices")
        assert holds(stack, "INBOX.Müll", sent(stack, "invoice"))


@pytest.mark.parametrize("hook", ["milter", "lmtp"])
def test_mail_and_replies_reach_the_inbox_that_dovecot_shows(hook):
    settings = for_version(
        "mail_location = maildir:~/Maildir:INBOX=~/Incoming\n", "mail_inbox_path = ~/Incoming\n"
    )
    with site(settings, hook) as stack:
        assert holds(stack, "INBOX", sent(stack, "stranger"))
        stack.send(mail.written("help"), stack.ana.secret_address)
        assert holds(stack, "INBOX", wait_until(stack.ana.replies)[0])


def test_what_lazy_expunge_keeps_teaches_nothing():
    settings = for_version(
        "mail_plugins = lazy_expunge\nplugin {\n  lazy_expunge = Recover\n}\n",
        "mail_plugins {\n  lazy_expunge = yes\n}\nlazy_expunge_mailbox = Recover\n",
    )
    with site(settings) as stack:
        with stack.imap() as imap:
            imap.select_folder("Invoices")
            imap.delete_messages(imap.search()[-3:])
            imap.expunge()
        deleted = stack.ana.held_in("Recover")
        assert [stack.ana.learn().labels(raw) for raw in deleted] == [
            {"Invoices": Origin.FOUND}
        ] * 3
        assert holds(stack, "Invoices", sent(stack, "invoice"))


@pytest.mark.parametrize("method", ["bz2", "lz4", "zstd"])
def test_mail_that_dovecot_compresses_is_forwarded_whole(method):
    settings = for_version(
        f"mail_plugins = zlib\nplugin {{\n  zlib_save = {method}\n}}\n",
        f"mail_plugins {{\n  mail_compress = yes\n}}\nmail_compress_write_method = {method}\n",
    )
    with site(settings) as stack:
        stack.ana.tell("forward Invoices: books@remote.example")
        raw = stack.send(mail.of_kind("invoice") + (b"-" * 70 + b"\n") * 5_000)
        [forward] = wait_until(lambda: stack.sink.mail, seconds=20)
        assert forward.content.endswith(mail.crlf(raw).partition(b"\r\n\r\n")[2])
        assert stack.ana.file(raw).stat().st_size < len(raw) / 10


def test_mail_that_dovecot_encrypts_is_reported(tmp_path):
    private = servers.shell("openssl", "ecparam", "-name", "prime256v1", "-genkey")
    (key := tmp_path / "key").write_text(servers.shell("openssl", "pkey", "-pubout", input=private))
    settings = for_version(
        "mail_plugins = mail_crypt\nplugin {\n  mail_crypt_save_version = 2\n"
        f"  mail_crypt_global_public_key = <{key}\n}}\n",
        f"mail_plugins {{\n  mail_crypt = yes\n}}\ncrypt_global_public_key_file = {key}\n",
    )
    with site("") as stack:
        stack.add_to_dovecot(settings)  # `init` chooses IMAP for a server that has it already
        stack.reload()
        sent(stack, "invoice")
        [path] = stack.ana.path("Invoices").glob("new/*")
        with pytest.raises(maildir.UnreadableFile, match="mail_crypt"):
            maildir.read(path)


def test_dovecot_tells_a_new_mailbox_from_a_stranger():
    def with_a_list_of_users(stack):
        homes, owner = stack.root / "disk/mail/example.org", servers.MAIL_UID
        listed = stack.root / "users"
        listed.write_text(f"{BOB}::{owner}:{owner}::{homes}/bob\n")
        userdb = for_version(
            f"userdb {{\n  driver = passwd-file\n  args = {listed}\n}}",
            f"userdb passwd-file {{\n  passwd_file_path = {listed}\n}}",
        )
        static = re.compile(r"^userdb .*?^}", re.M | re.S)
        stack.dovecot.write_text(static.sub(userdb, stack.dovecot.read_text()))
        stack.home.box()

    with servers.running("lmtp", prepare=with_a_list_of_users) as stack:
        raw = mail.of_kind("personal")
        assert stack.daemon.send(raw, BOB, "nobody@example.org") == [250, 550], stack.logs()
        with stack.imap(BOB) as imap:
            assert imap.select_folder("INBOX")[b"EXISTS"] == 1
        (stack.root / "run/auth-userdb").unlink()
        assert stack.daemon.send(raw, "nobody@example.org", ANA) == [451, 250]
