"""tests/fixtures/home-1.tar.xz is a mailbox and its state, in format 1; home-2 is in format 2."""

import json
import re
import shutil
import sqlite3
import tarfile
import time
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from mailsort.state import ledger as ledgers
from tests.support import crashes, mail
from tests.support.mail import ANA

FIXTURES = Path(__file__).parent / "fixtures"
HISTORY = [
    "sweep, which filed 1 message",
    'You put "Seed order" in Travel',
    "forward Invoices: books@remote.example",
    "digest weekly",
    "remove Choir: sopranos",
    "always Travel: from:@rail.example",
    "add Choir: rehearsal, sopranos",
]


def unpack(home, number=1):
    for name in ("mail", "state"):
        shutil.rmtree(home.root / name, ignore_errors=True)
    with tarfile.open(FIXTURES / f"home-{number}.tar.xz") as tar:
        tar.extractall(home.root, filter="data")
    ana = home.box()
    ana.clock = ana.user.ledger_path.stat().st_mtime + 60 - time.time()
    return ana


def listed(ana):
    return re.findall(r"\d\. (.*) \(\d", ana.tell("history"))


def test_all_that_the_user_had_is_there_and_undo_takes_it_back(home, sink):
    ana = unpack(home)
    with closing(sqlite3.connect(ana.user.ledger_path)) as db:
        [(code,)] = db.execute("SELECT code FROM held")
    assert ana.where(ana.deliver(mail.of_kind("personal"))) == ["INBOX"]
    assert listed(ana.learn()) == HISTORY
    [preview] = ana.replies()  # to a mail in the queue, which does not show who wrote it
    assert "Confirmed: add Travel: map" in mail.text_of(ana.reply(preview, "yes"))
    assert ana.secret_address == "sort+86b9260a94494d57867eafa66c145d30@example.org"
    [sent] = sink.mail
    assert sent.rcpt_tos == ["books@remote.example"] and b"Invoice 77" in sent.content
    assert "was forwarded to books@remote.example" in ana.tell("why invoice 77")
    assert "Travel: 14 examples" in ana.tell("folders")  # one was compressed, and read as noise
    assert "Your seat is reserved" in ana.tell("why packed ticket").replace("*", "")
    assert ana.verdict(mail.of_kind("stranger")).folder == "Choir"
    assert "always goes to Travel" in ana.tell(f"confirm {code}")

    assert "Put 1 message back in INBOX" in ana.tell("undo 3")
    assert len(ana.held_in("Work/Project")) == 12
    ana.tell("undo 4")
    assert [(str(v.keyword), v.weight) for v in ana.preferences.votes] == [
        ("rehearsal", 1),
        ("sopranos", 1),
    ]
    assert len(ana.preferences.rules) == 1 and ana.preferences.digest == "off"
    ana.tell("undo 2")
    assert ana.preferences == type(ana.preferences)(digest="off")  # as before `digest weekly`


def held_by_format_2(home):
    """The user, and the preview of each held change, by its first word."""
    ana = unpack(home, 2)
    previews = {mail.parsed(raw)["Subject"].split("] ")[1]: raw for raw in ana.replies()}
    return ana, {line.removeprefix("try ").split()[0]: raw for line, raw in previews.items()}


def test_format_2_keeps_its_history_and_its_queue(home):
    ana, _ = held_by_format_2(home)
    assert listed(ana.learn()) == [
        "add Travel: map",  # it was in the queue, and had the secret address
        "sweep, which filed 1 message",
        "always Travel: subject:voucher",
        'You put "Loft ladder" in Choir',
        'You put "Seed order" in Travel',
        "tidy after 300 days",
        "keep Invoices",
        "forward Invoices: books@remote.example",
        "add Choir: rehearsal",
    ]
    assert not ana.preferences.paused  # that mail in the queue had only a login
    assert "back in INBOX" in ana.tell("undo 6")
    assert "bring back a forward" in ana.tell("undo") and not ana.preferences.actions
    ana.tell("undo 3")
    assert ana.preferences == type(ana.preferences)()


@pytest.mark.parametrize(
    ("verb", "said"),
    [
        ("discard", "New mail for Travel is put in Trash"),
        ("forward", "New mail for Choir is also forwarded to me@remote.example"),
        ("sweep", "Filed 1 message"),
        ("suggest", "and new mail like them will follow"),
        ("belongs", "Moved 1 message to Travel"),
        ("undo", "Not done"),  # a newer step came from the queue
    ],
)
def test_a_yes_confirms_what_format_2_held(home, verb, said):
    ana, previews = held_by_format_2(home)
    assert said in mail.text_of(ana.learn().reply(previews[verb], "yes"))


def test_an_undo_that_format_2_held_takes_back_what_it_showed(home):
    ana, previews = held_by_format_2(home)
    shutil.rmtree(ana.user.state / "commands")
    assert "Undone: sweep" in mail.text_of(ana.learn().reply(previews["undo"], "yes"))


def test_a_line_that_format_2_held_names_the_folder_that_it_named_then(home):
    ana, previews = held_by_format_2(home)
    ana.rename("Travel", "Old")
    ana.rename("Invoices", "Travel")
    assert "Confirmed: discard Old" in mail.text_of(ana.learn().reply(previews["discard"], "yes"))


@pytest.mark.parametrize("number", [1, 2])
def test_old_mail_is_found_by_its_senders_name(home, number):
    ana = unpack(home, number)
    with closing(sqlite3.connect(ana.user.ledger_path)) as db, db:
        [(identity, packed)] = db.execute("SELECT identity, message FROM contents LIMIT 1")
        named = json.dumps(json.loads(zlib.decompress(packed)) | {"sender_name": "Zeppelin"})
        query = "UPDATE contents SET message = ? WHERE identity = ?"
        db.execute(query, (zlib.compress(named.encode()), identity))
    with ledgers.opened(ana.user) as ledger:
        assert [one.identity for one in ledger.messages.having(["zeppelin"])] == [identity]


def test_verify_and_backup_read_the_old_format_and_leave_it_as_it_is(home):
    ana = unpack(home)
    before = ana.user.ledger_path.read_bytes()
    assert "2 keywords, 1 rules, 1 actions, 7 lessons" in home.run("verify").stdout
    assert home.run("backup", home.root / "backup", ANA).returncode == 0
    assert ana.user.ledger_path.read_bytes() == before


@pytest.mark.parametrize("share", [0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.97])
def test_a_migration_that_is_killed_loses_nothing(home, sink, share):
    def migrate():
        with ledgers.opened(ana.user):
            pass

    ana = unpack(home)
    calls = crashes.run(migrate)
    ana = unpack(home)
    assert crashes.run(migrate, die_at=int(share * calls)) is None
    assert listed(ana.learn()) == HISTORY and len(sink.mail) == 1
