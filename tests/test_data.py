"""Users' stored state: damage, backups, moving house and formats."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mailsort.errors import Problem
from mailsort.state import filters
from mailsort.state import ledger as ledgers
from tests.support import mail
from tests.support.home import Home, wait_until
from tests.support.mail import ANA, BOB

FIXTURES = Path(__file__).parent / "fixtures"
DAMAGE = {
    "truncated": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
    "overwritten": lambda data: b"\xa5" * len(data),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_ledger_is_kept_aside_and_only_that_users_mail_goes_unsorted(
    ana, home, daemon, how
):
    bob = home.box(BOB).fill().learn()
    ana.tell("add Travel: map")
    assert home.run("backup", home.root / "backup").returncode == 0
    ana.user.ledger_path.write_bytes(damaged := DAMAGE[how](ana.user.ledger_path.read_bytes()))
    assert home.run("backup", home.root / "backup").returncode == home.run("verify").returncode == 1
    daemon.start()
    wait_until(lambda: "is damaged" in daemon.log)
    assert [path.read_bytes() for path in ledgers.kept_aside(ana.user, "damaged")] == [damaged]
    assert daemon.send(raw := mail.of_kind("invoice"), ANA, BOB) == [250, 250]
    assert (ana.where(raw), bob.where(raw)) == (["INBOX"], ["Invoices"])
    assert f"mailsort restore {ANA} --from" in home.run("doctor").stdout
    assert home.run("restore", ANA, "--from", home.root / "backup").returncode == 0
    assert ana.verdict(raw).folder == "Invoices" and len(ana.preferences.votes) == 1


def test_learn_starts_again_after_damage(ana, home):
    ana.user.ledger_path.write_bytes(b"junk" * 100)
    assert "is damaged" in home.run("learn", ANA).stderr
    assert home.run("learn", ANA).returncode == 0
    assert ana.verdict(mail.of_kind("invoice")).folder == "Invoices"


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_model_means_inbox_until_it_is_learned_again(ana, how):
    ana.user.filter_path.write_bytes(damaged := DAMAGE[how](ana.user.filter_path.read_bytes()))
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["INBOX"]
    assert f"mailsort learn {ANA}" in ana.home.run("doctor").stdout
    assert ana.learn().verdict(mail.of_kind("invoice")).folder == "Invoices"
    assert (ana.user.state / "model.damaged.npz").read_bytes() == damaged


def test_a_locked_ledger_delays_only_that_users_learning(ana, home, daemon):
    bob = home.box(BOB).fill().learn()
    with closing(sqlite3.connect(ana.user.ledger_path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        raw = mail.of_kind("invoice")
        assert daemon.start().send(raw, ANA, BOB) == [250, 250]
        assert ana.where(raw) == bob.where(raw) == ["Invoices"]
        ana.drag(raw, "Travel")
        wait_until(lambda: "has locked the ledger" in daemon.log)
        bob.drag(raw, "Travel")
        wait_until(lambda: filters.load(bob.user).model.dragged.any())
        assert not filters.load(ana.user).model.dragged.any()
    wait_until(lambda: filters.load(ana.user).model.dragged.any())


def test_a_ledger_from_a_newer_version_is_refused_untouched_and_mail_flows(ana, home):
    with closing(sqlite3.connect(ana.user.ledger_path)) as db:
        db.execute(f"PRAGMA user_version = {ledgers.FORMAT + 1}")
    before = ana.user.ledger_path.read_bytes()
    with pytest.raises(Problem, match="newer mailsort"):
        ana.learn()
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]
    assert "Upgrade mailsort" in home.run("doctor").stdout
    assert ana.user.ledger_path.read_bytes() == before


def test_a_user_moves_to_another_host_and_is_erased_here(ana, home, daemon, tmp_path_factory):
    ana.confirmed("add Travel: rehearsal = 2\ndiscard Invoices")
    daemon.start()
    there = Home(tmp_path_factory.mktemp("there"))
    assert home.run("backup", there.root / "backup", ANA).returncode == 0
    shutil.move(home.root / "mail", home.root / "gone")
    shutil.copytree(home.root / "gone", there.root / "mail")
    probes = [mail.of_kind(kind) for kind in ("invoice", "stranger")]
    assert there.run("restore", "--from", there.root / "backup").returncode == 0
    moved = there.box().learn()
    assert [(v.folder, v.action) for v in map(moved.verdict, probes)] == [
        ("Invoices", "discard"),
        ("Travel", "file"),
    ]
    assert home.run("erase", ANA).returncode == 0 and not ana.user.state.exists()


def test_old_verdicts_and_deleted_mail_that_taught_nothing_are_dropped(ana):
    raw = ana.deliver(mail.written("Zebra crossing"))
    ana.learn().file(raw).unlink()
    assert "Zebra" in ana.learn().learn(days_later=29).tell("why zebra")
    ana.learn(days_later=2).refusal("why zebra")
    assert b"Zebra" not in ana.user.ledger_path.read_bytes()


def restored_from_format(home, number):
    """The user, and what `restore` said."""
    ana, old = home.box(), home.root / "old.sqlite"
    old.write_bytes(gzip.decompress((FIXTURES / f"ledger-{number}.sqlite.gz").read_bytes()))
    for name in ("Invoices", "Travel", "Work/Project"):
        ana.folder(name)
    return ana, home.run("restore", ANA, "--from", old).stdout


def test_a_ledger_of_format_2_opens_whole(home):
    ana, said = restored_from_format(home, 2)
    assert "4 folders, 48 examples, 1 keywords, 1 rules, 2 actions, 7 lessons" in said
    assert ana.learn().verdict(mail.of_kind("stranger")).folder == "Work/Project"
    assert "Invoices: 11 examples" in ana.tell("folders")
    with ledgers.read_only(ana.user.ledger_path) as ledger:
        actions = [(action.kind, action.address) for action in ledger.preferences.actions]
    assert actions == [("forward", "books@remote.example"), ("discard", "")]
    assert (ana.preferences.caution, ana.preferences.tidy_after) == ("high", 2 * 86400)
    ana.tell("undo 7")
    assert "Invoices: 12 examples\n" in ana.tell("folders") and ana.preferences.caution == "normal"


def test_a_ledger_of_format_1_opens_whole(home):
    ana, said = restored_from_format(home, 1)
    assert "4 folders, 48 examples, 2 keywords, 1 rules, 2 actions, 6 lessons" in said
    assert ana.learn().verdict(mail.of_kind("project")).folder == "Work/Project"
    assert "Invoices: 11 examples, forwards to books@remote.example" in ana.tell("folders")
    assert ana.verdict(mail.of_kind("stranger")).folder == "Work/Project"
    assert "from:@choir.example" in ana.tell("keywords")
    ana.tell("undo 6")
    assert "Invoices: 12 examples\n" in ana.tell("folders")
