"""The lines in the docs and then the README's, run on Debian's own settings."""

import platform
import re
import smtplib
import ssl
from contextlib import contextmanager
from pathlib import Path

import pytest
from imapclient import IMAPClient

from tests.support import mail
from tests.support.home import wait_until
from tests.support.machine import booted
from tests.support.mail import ANA
from tests.support.servers import DOVECOT_VERSION

CHECKOUT = Path(__file__).parents[2]
PASSWORD = "her own password"
SORT = "sort@example.org"


def block_under(heading, page="stock-debian"):
    text = (CHECKOUT / f"docs/{page}.md").read_text()
    return re.search(rf"^#+ {heading}\n.*?^```sh\n(.*?)^```", text, re.M | re.S)[1]


def wiring_in_readme():
    """From `mailsort init` to the end of its block, without the pause for reading the script."""
    readme = (CHECKOUT / "README.md").read_text()
    lines = re.search(r"^(mailsort init.*?)^```", readme, re.M | re.S)[1]
    return re.sub(r"less \S+ && ", "", lines)


@pytest.fixture
def machine():
    system = platform.freedesktop_os_release()
    if system["ID"] != "debian" or system.get("VERSION_ID") not in ("12", "13"):
        pytest.skip("the pages are for Debian 12 and 13")
    with booted() as machine:
        try:
            yield machine
        finally:
            print(machine.logs())


@pytest.fixture
def server(machine):
    """Set up as the page says, with Ana as its user."""
    machine.shell(block_under("Both versions"))
    machine.shell(block_under(f"Debian {platform.freedesktop_os_release()['VERSION_ID']}"))
    machine.shell(block_under("Adding a user"), input=f"{PASSWORD}\n{PASSWORD}\n")
    return machine


def trusting(server):
    """TLS that accepts the server's self-signed certificate."""
    context = ssl.create_default_context(cafile=server.path("/etc/ssl/certs/ssl-cert-snakeoil.pem"))
    context.check_hostname = False
    return context


def send(server, raw, to, login=None):
    port = 587 if login else 25
    with server.network(), smtplib.SMTP("127.0.0.1", port, "client.example", timeout=120) as client:
        if login:
            client.starttls(context=trusting(server))
            client.login(login, PASSWORD)
        client.sendmail(login or "kim@remote.example", [to], mail.crlf(raw))


@contextmanager
def anas_client(server, login=ANA):
    with server.network():
        client = IMAPClient("127.0.0.1", ssl_context=trusting(server), timeout=120)
    with client:
        client.login(login, PASSWORD)
        yield client


def folders_with(imap, header, value):
    found = []
    for _, _, folder in imap.list_folders():
        imap.select_folder(folder)
        if imap.search(["HEADER", header, value]):
            found.append(folder)
    return found


def delivered_to(server, imap, kind):
    raw = mail.of_kind(kind)
    send(server, raw, ANA)
    return wait_until(lambda: folders_with(imap, "Message-ID", mail.parsed(raw)["Message-ID"]))


def file_invoices(imap):
    imap.create_folder("Invoices")
    for _ in range(12):
        imap.append("Invoices", mail.crlf(mail.of_kind("invoice")), [r"\Seen"])
        imap.append("INBOX", mail.crlf(mail.of_kind("personal")), [r"\Seen"])


def reply_to(server, imap, command):
    send(server, command, SORT, login=ANA)
    asked = "In-Reply-To", mail.parsed(command)["Message-ID"]
    wait_until(lambda: folders_with(imap, *asked))
    imap.select_folder("INBOX")
    [uid] = imap.search(["HEADER", *asked])
    return imap.fetch([uid], ["RFC822"])[uid][b"RFC822"]


def test_the_page_alone_gives_a_server_that_delivers_to_a_maildir_that_vmail_manages(server):
    with anas_client(server) as imap:
        assert delivered_to(server, imap, "invoice") == ["INBOX"]
    maildir = server.path("/var/vmail/example.org/ana/Maildir")
    assert len([*maildir.glob("cur/*"), *maildir.glob("new/*")]) == 1
    status = server.shell(f"runuser -u vmail -- doveadm mailbox status -u {ANA} messages INBOX")
    assert status == "INBOX messages=1\n"


def test_after_the_readmes_lines_mail_is_sorted_and_commands_are_answered(server):
    with anas_client(server) as imap:
        file_invoices(imap)

    server.shell(wiring_in_readme())
    server.shell(f"mailsort learn {ANA}")

    with anas_client(server) as imap:
        assert delivered_to(server, imap, "invoice") == ["Invoices"]
        assert delivered_to(server, imap, "personal") == ["INBOX"]

        preview = reply_to(server, imap, mail.written("pause", sender=ANA, to=SORT))
        reply_to(server, imap, mail.answer_to(preview, "yes"))
        assert delivered_to(server, imap, "invoice") == ["INBOX"]
    server.shell("mailsort doctor")


def test_system_users_with_mbox_files_are_sorted_and_answered_over_imap(machine):
    machine.shell("apt install postfix dovecot-imapd dovecot-lmtpd dovecot-sieve")
    machine.shell("postconf -e 'mydestination = example.org, localhost'")
    machine.shell(f"useradd --create-home --shell /bin/sh ana; echo 'ana:{PASSWORD}' | chpasswd")
    assert "mailbox_transport" in machine.shell("! mailsort init")
    machine.shell(block_under("System users", page="imap"))
    with anas_client(machine, "ana") as imap:
        file_invoices(imap)

    machine.shell(wiring_in_readme())
    secret = re.search(r"sort\+\w+@example\.org", machine.shell(f"mailsort tell {ANA} status"))[0]
    with anas_client(machine, "ana") as imap:
        assert delivered_to(machine, imap, "invoice") == ["Invoices"]
        send(machine, command := mail.written("pause", sender=ANA, to=secret), secret)
        wait_until(lambda: folders_with(imap, "In-Reply-To", mail.parsed(command)["Message-ID"]))
        assert delivered_to(machine, imap, "invoice") == ["INBOX"]
    assert machine.shell("stat -c %U /var/lib/mailsort") == "mailsort\n"
    machine.shell("mailsort doctor")


@pytest.mark.parametrize("storage", ["mbox", "maildir"])
def test_a_system_users_keep_wins_and_their_alias_shows_no_folder(machine, storage):
    machine.shell("apt install postfix dovecot-imapd dovecot-lmtpd dovecot-sieve")
    machine.shell("postconf -e 'mydestination = example.org, localhost'")
    for name in ("ana", "bob"):
        machine.shell(f"useradd -m -s /bin/sh {name}; echo '{name}:{PASSWORD}' | chpasswd")
    machine.shell("echo 'ana: ana, bob, /tmp/archive' >> /etc/aliases; newaliases")
    keep = 'if exists "X-Mine" { keep; stop; }'
    machine.shell("install -o ana -m 600 /dev/stdin ~ana/.dovecot.sieve", input=keep)
    failing = 'require ["reject", "fileinto"]; reject "no"; fileinto "X";'  # the original is stored
    machine.shell("install -o bob -m 600 /dev/stdin ~bob/.dovecot.sieve", input=failing)
    if storage == "maildir":
        settings = "mail_driver = maildir\nmail_path = ~/Maildir\nmail_inbox_path = .\n"
        if DOVECOT_VERSION == "2.3":
            settings = "mail_location = maildir:~/Maildir\n"
        machine.shell("cat > /etc/dovecot/conf.d/91-maildir.conf", input=settings)
    machine.shell(block_under("System users", page="imap"))
    with anas_client(machine, "ana") as imap:
        file_invoices(imap)

    machine.shell(wiring_in_readme())
    machine.shell(f"mailsort learn {ANA}")
    with anas_client(machine, "ana") as imap, anas_client(machine, "bob") as bobs:
        assert delivered_to(machine, imap, "invoice") == ["Invoices"]
        send(machine, b"X-Mine: 1\n" + mail.of_kind("invoice"), ANA)
        assert wait_until(lambda: folders_with(imap, "X-Mine", "1")) == ["INBOX"]
        wait_until(lambda: folders_with(bobs, "X-Mine", "1"))
        assert bobs.search(["TEXT", "Invoices//"]) == []
    archive = machine.path("/tmp/archive")
    wait_until(lambda: b"X-Mine" in archive.read_bytes())
    assert b"X-Mailsort" not in archive.read_bytes()

    ask = "runuser -u {} -- env USER=ana /etc/mailsort/sieve/mailsort-ask ana '<kim@b.example>'"
    invoice = mail.of_kind("invoice").decode()
    assert "//Invoices//" in machine.shell(ask.format("ana"), input=invoice)
    assert machine.shell(ask.format("bob"), input=invoice) == ""
    machine.shell("! runuser -u bob -- ls /var/lib/mailsort")
    machine.shell("mailsort doctor")
