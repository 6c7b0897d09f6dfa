"""`init` and `doctor` where no server runs. tests/servers runs what `init` prints."""

import subprocess
from pathlib import Path

import pytest

from mailsort.admin import wiring
from mailsort.admin.doctor import host
from mailsort.admin.servers import Dovecot, Postfix
from mailsort.admin.site import Site
from mailsort.errors import Problem


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("mail_location = maildir:/var/vmail/%d/%n:LAYOUT=fs", "/var/vmail/{domain}/{local}"),
        ("mail_home = /srv/%Lu\nmail_location = maildir:~/Maildir", "/srv/{user}/Maildir"),
        (
            "mail_driver = maildir\nmail_path = /v/%{user | domain}/%{user | username}",
            "/v/{domain}/{local}",
        ),
        ("mail_location = maildir:~/Maildir", ""),
    ],
)
def test_the_maildir_is_read_from_dovecots_settings(settings, expected):
    assert Dovecot(None, settings).maildir == expected


def test_another_mail_format_is_refused_with_a_way_on():
    with pytest.raises(Problem, match=r"mbox.*docs/setup\.md"):
        _ = Dovecot(None, "mail_location = mbox:~/mail:INBOX=/var/mail/%u").maildir


def script(home, version="2.3", postfix=None, overrides=None, dovecot=""):
    home.configure(
        milter={"listen": "unix:/var/spool/postfix/mailsort/m"}, sieve={"listen": "unix:/s/s"}
    )
    servers = Postfix(None, postfix or {}, postfix or {}, overrides or {}), Dovecot(None, dovecot)
    text = wiring.script(
        Site(home.config, Path("/etc/my mailsort/c.toml"), *servers), ("vmail", "vmail"), version
    )
    subprocess.run(["sh", "-n"], input=text, text=True, check=True)
    return text


def test_the_milters_checks_and_scripts_that_are_there_stay(home):
    text = script(
        home,
        postfix={"smtpd_milters": "inet:localhost:8891", "header_checks": "pcre:/etc/h"},
        overrides={"submission/inet/smtpd_milters": "inet:localhost:9"},
        dovecot="plugin {\n  sieve_after = /a\n  sieve_before = /b\n"
        "  sieve_plugins = sieve_imapsieve\n}",
    )
    for expected in (
        "smtpd_milters = inet:localhost:8891, { unix:mailsort/m, default_action=accept",
        "incoming.regexp, pcre:/etc/h",
        "nested_header_checks = pcre:/etc/h",
        "submission_milters_and_mailsort = inet:localhost:9, { unix:mailsort/m",
        "sieve_before2 = /b",
        "sieve_after2 = /etc/my mailsort/sieve/ask.sieve",
        "sieve_plugins = sieve_imapsieve sieve_extprograms",
        '--config "/etc/my mailsort/c.toml" serve',
        "User=vmail",
        "ProtectSystem=strict",
    ):
        assert expected in text


def test_dovecot_2_4_gets_its_own_syntax_and_a_caution(home):
    text = script(home, "2.4")
    assert "sieve_script mailsort-obey {\n  type = after" in text and "not been run" in text
    assert "sieve_after" not in text


def test_doctor_names_the_fix_for_too_few_inotify_watches(ana):
    assert host.watches([ana.user], 8192).status == "ok"
    assert "sysctl fs.inotify.max_user_watches" in host.watches([ana.user], 10).fix
