"""`init` and `doctor` where no server runs. tests/servers runs what `init` prints."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from mailsort.admin.doctor import state
from mailsort.admin.servers import doveconf
from mailsort.admin.servers.dovecot import Dovecot
from mailsort.admin.servers.postfix import Postfix, items
from mailsort.admin.servers.storage import Storage
from mailsort.admin.site import Site
from mailsort.admin.wiring import Wiring
from mailsort.config import Server
from mailsort.errors import Problem
from mailsort.mailbox.maildir import checks
from mailsort.state.locks import locked


def storage(settings):
    version = "2.4" if "mail_driver" in settings else "2.3"
    return Storage(Dovecot(Path("/d"), version, doveconf.parse(settings)))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("mail_location = maildir:/var/vmail/%d/%n:LAYOUT=fs", "/var/vmail/{domain}/{local}"),
        ("mail_home = /srv/%Lu\nmail_location = maildir:~/Maildir", "/srv/{user}/Maildir"),
        (
            'mail_location = mbox:~\nnamespace {\n inbox = yes\n location = "maildir:/a #/%u"\n}',
            "/a #/{user}",
        ),
        (
            "mail_driver = maildir\nmail_path = /v/%{user | domain}/%{user | username}\n"
            "namespace v {\n mail_driver = virtual\n mail_path = /virtual\n}",
            "/v/{domain}/{local}",
        ),
        (
            "mail_driver = maildir\nuserdb sql {\n fields {\n  home:default = /h/%{user}\n }\n}",
            "/h/{user}/Maildir",
        ),
    ],
)
def test_the_maildir_is_read_from_dovecots_settings(settings, expected):
    assert storage(settings).maildir() == expected


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("mail_location = mbox:~/mail:INBOX=/var/mail/%u", "as mbox"),
        ("mail_location = maildir:~/Maildir", "do not say where"),
        ("mail_location = maildir:/m/%u:LAYOUT=index", "layouts"),
    ],
)
def test_storage_that_cannot_be_read_from_its_files_is_named(settings, advice):
    with pytest.raises(Problem, match=advice):
        storage(settings).maildir()


@pytest.mark.parametrize(
    "settings",
    [
        'mail_location = maildir:~/M:INBOX=~/M/.INBOX\nmail_plugins = " listescape"\n'
        "protocol imap {\n plugin {\n  lazy_expunge = Gone\n }\n}\n"
        "namespace {\n inbox = yes\n prefix = INBOX.\n"
        ' mailbox "A b" {\n special_use = \\Sent\n}\n}',
        "mail_driver = maildir\nmail_inbox_path = \nmailbox_list_storage_escape_char = \\\n"
        "lazy_expunge_mailbox = Gone\nnamespace inbox {\n inbox = yes\n prefix = INBOX.\n"
        ' mailbox x {\n  name = A b\n  special_use = "\\\\Sent"\n }\n}',
    ],
)
def test_both_versions_tell_the_same_of_the_server(settings):
    assert storage(settings).server("/m/{user}") == Server(
        separator=".",
        prefix="INBOX.",
        layout="maildir++",
        escape="\\",
        inbox="/m/{user}/.INBOX",
        special_use=(("INBOX.A b", "\\Sent"),),
        expunged="Gone",
    )


def test_a_list_of_postfixs_is_split_outside_braces():
    assert items(" a,b  { c, d={e f} },inline:{g=h}") == [
        "a",
        "b",
        "{ c, d={e f} }",
        "inline:{g=h}",
    ]


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("2.3", "sieve_after2 = /etc/my mailsort/sieve/obey"),
        ("2.4", "sieve_script mailsort-obey {"),
    ],
)
def test_servers_on_another_host_get_a_script_and_a_hardened_unit(home, version, expected):
    home.configure(
        milter={"listen": "unix:/var/spool/postfix/mailsort/m"}, sieve={"listen": "unix:/s/s"}
    )
    path = Path("/etc/my mailsort/c.toml")
    site = Site(home.config, path, Postfix.unknown(), Dovecot.unknown(version))
    text = Wiring(site, ("vmail", "vmail"), service=True).forward()
    subprocess.run(["sh", "-n"], input=text, text=True, check=True)
    for part in (expected, f'--config "{path}" serve', "User=vmail", "ProtectSystem=strict"):
        assert part in text


def test_doctor_names_the_fix_for_too_few_inotify_watches(ana):
    assert not list(checks.of_watches([ana.root], 30))
    for number in range(10):
        (ana.root / f"no-folder-{number}").mkdir()
    assert "sysctl fs.inotify.max_user_watches" in next(checks.of_watches([ana.root], 30)).fix


def test_doctor_tells_a_first_learn_from_another_programs_lock(ana):
    def statuses():
        return [finding.status for finding in state.of(ana.user)]

    ana.user.filter_path.unlink()
    with locked(ana.user.lock_path, 0):
        assert statuses() == ["ok"]
    with closing(sqlite3.connect(ana.user.ledger_path, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert statuses() == ["FAIL"]
        with locked(ana.user.lock_path, 0):
            assert statuses() == ["note"]


def test_init_switches_the_page_on_and_prints_the_proxys_lines(home):
    home.path.unlink()
    options = ["--maildir", f"{home.root}/mail/{{user}}", "--state-dir", home.root / "state"]
    options += ["--domain", "example.org", "--hook", "lmtp", "--dovecot-version", "2.3"]
    assert "--page https://" in home.run("init", *options).stderr and not home.config.web
    refused = home.run("init", *options, "--page", "http://mail.example.org")
    assert refused.returncode == 1 and not home.config.web
    for _ in range(2):
        said = home.run("init", *options, "--page", "https://mail.example.org/sort/").stderr
        assert (
            "location /sort/ {" in said and f"proxy_pass http://{home.config.web.listen};" in said
        )
