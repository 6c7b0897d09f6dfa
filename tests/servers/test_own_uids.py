"""Where Sieve runs under each user's own uid, `keep` wins and nobody learns another's folders."""

import os
import socket
import subprocess
from contextlib import contextmanager

import pytest

from mailsort.hooks import peers
from mailsort.state import spool
from mailsort.state.locks import locked
from tests.servers.test_master_user import FILED, NOBODY, box, replace_userdb, system_users, wired
from tests.support import mail, servers
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

UIDS = {ANA: 5001, BOB: 5002, "ana+x@example.org": 5003}
PRIVATE = "Divorce-lawyer"
KEEP = 'if exists "X-Mine" { keep; stop; }'
AS_NOBODY = ("--owner", "nobody:nogroup", "--domain", "example.org")
GAMES, MAN = "games@example.org", "man@example.org"


def own_uids(stack):
    """Virtual users, each with a Maildir that is closed to the others."""
    lines = []
    for address, uid in UIDS.items():
        home = stack.root / "disk/mail/example.org" / address.partition("@")[0]
        for folder in ("", "Maildir", "Maildir/cur", "Maildir/new", "Maildir/tmp"):
            (home / folder).mkdir(0o700, parents=True)
            os.chown(home / folder, uid, uid)
        lines.append(f"{address}::{uid}:{uid}::{home}\n")
    (stack.root / "users").write_text("".join(lines))
    replace_userdb(
        stack,
        "mail_home = ROOT/disk/mail/%d/%n\n"
        "userdb {\n  driver = passwd-file\n  args = ROOT/users\n}",
        "userdb passwd-file {\n  passwd_file_path = ROOT/users\n}",
    )
    (stack.postfix / "aliases").write_text(f"{ANA} {ANA}, {BOB}, friend@remote.example\n")


@contextmanager
def sorting(hook="milter"):
    with wired(own_uids, *AS_NOBODY, "--hook", hook, uid=NOBODY) as stack:
        ana = box(stack).fill(filed={**FILED, "invoice": PRIVATE})
        bob = box(stack, BOB).fill(filed={**FILED, "invoice": "Bills"})
        stack.daemon.start(imap={"users": [ANA, BOB]})
        wait_until(lambda: ana.user.filter_path.exists() and bob.user.filter_path.exists())
        yield stack


def asked(stack, uid, login):
    """What the program that Sieve runs prints for a user who runs it themselves."""
    done = subprocess.run(
        [stack.home.root / "sieve/mailsort-ask", login, "<kim@remote.example>"],
        input=mail.of_kind("invoice"),
        env={"USER": login},
        user=uid,
        group=uid,
        extra_groups=[],
        cwd="/",
        capture_output=True,
        check=True,
    )
    return done.stdout.decode()


@pytest.mark.parametrize("hook", ["milter", "milter-socket"])
def test_an_alias_shows_no_folder_and_keep_wins(hook):
    with sorting(hook) as stack:
        script = stack.root / "disk/mail/example.org/ana/.dovecot.sieve"
        script.write_text(KEEP)
        assert stack.delivered(raw := mail.of_kind("invoice")) == [PRIVATE]
        assert list(stack.flags(raw, BOB)) == ["Bills"]
        assert b"X-Mailsort" not in stack.sink.mail[0].content
        assert stack.delivered(raw := b"X-Mine: 1\n" + mail.of_kind("invoice")) == ["INBOX"]
        assert list(stack.flags(raw, BOB)) == ["Bills"]
        done = stack.doctor()
        assert done.returncode == 0 and "mail gets through" in done.stdout, done.stdout
        stack.daemon.stop()
        assert stack.delivered(mail.of_kind("invoice")) == ["INBOX"]


def test_a_forward_survives_deletion_and_nobody_hands_over_mail_for_another():
    with sorting() as stack:
        ana = box(stack)
        ana.tell(f"forward {PRIVATE}: books@remote.example")
        with locked(ana.user.lock_path, 30):  # so that no sync sees it
            raw = stack.send(mail.of_kind("invoice") + (b"-" * 70 + b"\n") * 40_000)
            stack.settle()
            ana.delete(raw)
            hand = stack.home.root / "sieve/mailsort-hand"
            subprocess.run([hand], input=raw, env={"USER": ANA}, user=UIDS[BOB], cwd="/")
            with socket.socket(socket.AF_UNIX) as cut_short:
                cut_short.connect(str(stack.home.config.sieve.socket_path))
                cut_short.sendall(f"HAND {len(raw)} {ANA}\n".encode() + raw[:1000])
            wait_until(lambda: stack.daemon.log.count("was not taken") == 2)
            assert len(spool.handed(ana.user).waiting()) == 1
        wait_until(
            lambda: sum(one.content.endswith(mail.crlf(raw)) for one in stack.sink.mail) == 2
        )
        assert ["books@remote.example"] in [one.rcpt_tos for one in stack.sink.mail]


def test_init_expects_a_uid_for_each_user_where_nothing_names_one_owner():
    with servers.running(None, site=own_uids) as stack:
        stack.add_to_dovecot("mail_location = mdbox:~/m", "mail_driver = mdbox\nmail_path = ~/m")
        assert "useradd" in stack.init().stdout and stack.home.config.sieve.per_user


def test_a_user_is_answered_about_their_own_mail_alone():
    with sorting() as stack:
        assert PRIVATE in asked(stack, UIDS[ANA], ANA)
        for login in (ANA, ANA.upper(), "ana", "ana+x@example.org", "*@example.org", "-x@y"):
            for uid in (5002, 5003):
                assert asked(stack, uid, login) == ""
        assert stack.daemon.log.count(" action=") == 1


def test_one_user_cannot_take_all_connections():
    holding = (
        "import socket, sys\n"
        f"held = [socket.socket(socket.AF_UNIX) for _ in range({peers.MOST_CONNECTIONS + 1})]\n"
        "for one in held: one.connect(sys.argv[1])\n"
        "held[-1].settimeout(5)\n"
        "assert held[-1].recv(1) == b''"
    )
    with sorting() as stack:
        path = stack.home.config.sieve.socket_path
        subprocess.run(["/usr/bin/python3", "-c", holding, path], user=5002, cwd="/", check=True)
        wait_until(lambda: "Bills" in asked(stack, 5002, BOB))


def test_doctor_fails_where_init_had_chosen_header_only_and_one_step_ends_it():
    def site(stack):
        system_users(stack)
        (stack.postfix / "aliases").write_text(f"{GAMES} {GAMES}, {MAN}\n")

    def shown_to_man():
        return [path for path in (stack.root / "disk/mail/man").rglob("*,S=*") if shows(path)]

    def shows(path):
        return PRIVATE.encode() in path.read_bytes()

    with wired(site, *AS_NOBODY, "--hook", "milter-header-only", uid=NOBODY) as stack:
        games = box(stack, GAMES, "games").fill(filed={**FILED, "invoice": PRIVATE})
        box(stack, MAN, "man").fill(filed=FILED)
        stack.daemon.start(imap={"users": ["games", "man"]})
        wait_until(games.user.filter_path.exists)
        assert stack.init(*AS_NOBODY).returncode == 0 and not stack.home.config.sieve
        assert stack.doctor().returncode == 0

        (stack.home.root / "header-only").unlink(missing_ok=True)  # as 0.2.0 left such a site
        assert stack.delivered(mail.of_kind("invoice"), GAMES) == [PRIVATE]
        done = stack.doctor()
        assert done.returncode == 1 and "mailsort init > wire.sh && sh wire.sh" in done.stdout

        servers.shell("sh", input=stack.init(*AS_NOBODY).stdout)
        stack.reload()
        assert stack.delivered(mail.of_kind("invoice"), GAMES) == ["INBOX"]  # still stamped
        stack.daemon.stop()
        stack.daemon.start()
        assert stack.delivered(mail.of_kind("invoice"), GAMES) == [PRIVATE]
        assert not shown_to_man() and "outgoing" not in stack.settings()[0]
        assert PRIVATE in asked(stack, 5, "games") and asked(stack, 6, "games") == ""
        assert stack.doctor().stdout.endswith("All is well.\n")
