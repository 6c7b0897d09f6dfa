"""By mail and `tell`: who may change things, and that a confirmation does what it showed."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from mailsort.feedback import access, queue
from mailsort.mail import wire
from mailsort.state import ledger as ledgers
from mailsort.state.locks import locked
from mailsort.verdict import Envelope
from tests.support import mail
from tests.support.changes import Steered
from tests.support.mail import ANA, BOB
from tests.support.piles import EACH, Pile

SORT = "sort@example.org"
CHANGES = (
    "add Choir: alto", "weight Travel: map = 2", "more Travel: map", "less Travel: map",
    "remove Travel: map", "always Choir: tenor", "never Travel: tenor", "block a@b.example",
    "unblock pest@pests.example", "belongs Choir: loft ladder", "forget loft ladder", "undo",
    "sweep", "suggest", "forward Travel: me@remote.example", "discard Travel", "keep Choir",
    "tidy after 300 days", "caution high", "junk on", "digest weekly", "use linear", "pause",
    "resume", "start", "new address",
)  # fmt: skip


def logged_in(box, raw):
    """The answer to a mail for which the milter saw the user's login."""
    before = box.replies()
    assert access.take(box.home.config, None, SORT, raw, Envelope("milter", "-", ANA), ANA)
    [reply] = [one for one in box.learn().replies() if one not in before]
    return reply


def plainly(box, text):
    return logged_in(box, mail.written("Hello", text, ANA, SORT))


def confirm_in(text):
    return re.search(r"You can send: (confirm \w+)\n$", text)[1]


def test_with_only_a_login_every_verb_that_changes_something_is_held(home):
    user = Steered(home)
    before = user.state()
    for line in CHANGES:
        assert confirm_in(mail.text_of(plainly(user.box, line))), line
        assert user.state() == before, line


def test_with_only_a_login_reports_are_answered_and_one_yes_makes_all_changes(ana):
    preview = plainly(ana, "add Travel: map\nmore Travel: map\nkeywords Travel\ndiscard Invoices")
    assert "Learned, of " in mail.text_of(preview) and "Added: map" not in mail.text_of(preview)
    assert not ana.preferences.votes
    logged_in(ana, mail.answer_to(preview, "yes"))
    assert ana.history() == ["add Travel: map", "more Travel: map", "discard Invoices"]


def test_a_code_confirms_with_only_a_login_but_lets_no_other_change_through(ana):
    plainly(ana, confirm_in(mail.text_of(plainly(ana, "pause"))) + "\nblock a@b.example")
    assert ana.history() == ["pause"]


@pytest.mark.parametrize("answer", ["yes", 'confirm ""', "confirm", "confirm ."])
def test_a_yes_that_answers_no_preview_confirms_none_whoever_sends_it(ana, answer):
    plainly(ana, f"forward INBOX: thief@evil.example\n{answer}")
    for refusal in (plainly(ana, answer), ana.answer_to(answer)):
        ana.reply(refusal, answer)
    ana.refusal(answer)
    assert not ana.learn().preferences.actions


def test_an_answer_to_a_message_for_another_user_or_an_old_address_proves_nothing(ana):
    for_bob, old = ana.home.box(BOB).learn().answer_to("status"), ana.answer_to("status")
    ana.tell("new address")
    for message in (for_bob, old):
        logged_in(ana, mail.answer_to(message, "pause"))
    assert not ana.preferences.paused


def test_a_strangers_subject_is_held_even_if_the_reply_goes_to_the_secret_address(ana):
    ana.reply(mail.written("block bills.example"), "What is this?")
    assert not ana.preferences.rules


def test_a_strangers_edit_leaves_the_suggestion_that_the_user_saw(home):
    box = Pile(home.box()).box
    preview = box.answer_to("suggest")
    edited = plainly(box, "rename Bank: Hidden\ndrop weavers")
    assert "Hidden: 12 messages" in mail.text_of(edited)
    box.reply(preview, "yes")
    assert {"Bank", "weavers"} < set(box.names()) and "Hidden" not in box.names()


def test_an_edit_with_only_a_login_is_confirmed_with_one_yes(home):
    box = Pile(home.box()).box
    box.answer_to("suggest")
    box.reply(plainly(box, "rename Bank: Money"), "yes")
    assert len(box.held_in("Money")) == EACH


def test_a_strangers_try_or_slip_gets_the_warning_and_no_link_that_makes_it(ana):
    tried = plainly(ana, "try forward INBOX: thief@evil.example")
    assert "a stranger's words" in mail.text_of(tried)
    for line in ("blok bills.example", "try block bills.example", "add Travel: invoice"):
        for command in mail.links_in(plainly(ana, line)).values():
            assert command.startswith(("try ", "confirm ")), line


def test_a_yes_in_tell_answers_the_try_that_it_showed_last(ana):
    ana.tell("discard Travel")
    ana.tell("try add Travel: map")
    assert "Confirmed: add Travel: map" in ana.tell("yes")


@pytest.mark.parametrize("lines", ["block a@b.example\nblock c@d.example", "pause\nundo"])
def test_changes_that_were_held_together_do_not_outdate_each_other(ana, lines):
    assert "Not done" not in mail.text_of(ana.reply(plainly(ana, lines), "yes"))


def test_an_undo_by_mail_asks_before_it_brings_back_a_forward(ana):
    ana.tell("forward INBOX: thief@evil.example\nkeep INBOX")
    preview = ana.answer_to("undo")
    assert "forwarded to thief@evil.example again" in mail.text_of(preview)
    assert not ana.preferences.actions


def test_a_sweep_does_not_fill_a_folder_that_was_paused_since_its_preview(ana):
    raw = ana.put("INBOX", mail.of_kind("invoice"), read=False)
    confirm = confirm_in(ana.tell("sweep"))
    ana.tell("pause Invoices")
    ana.refusal(confirm)
    assert ana.where(raw) == ["INBOX"]


def test_a_discard_does_not_pass_to_the_folder_that_takes_the_name(ana):
    confirm = confirm_in(ana.tell("discard Travel"))
    ana.rename("Travel", "Old")
    ana.rename("Invoices", "Travel")
    assert "try discard Old" in ana.refusal(confirm)
    assert not ana.preferences.actions


def test_a_tried_undo_does_not_pass_to_a_later_drag(ana):
    ana.tell("always Travel: subject:voucher")
    preview = ana.answer_to("try undo")
    ana.drag(ana.held_in("Invoices")[0], "Travel")
    assert "changed since that preview" in mail.text_of(ana.reply(preview, "yes"))
    assert len(ana.history()) == 2


@pytest.mark.parametrize("rule", ["to:ana@example.org", "from:@power.example & to:ana@example.org"])
def test_a_message_after_a_rule_does_not_get_it_past_its_preview(ana, rule):
    raw = ana.deliver(mail.of_kind("personal"))
    for _ in range(12):
        ana.put("Invoices", mail.written("Bill", "Due", "bills@power.example"))
    assert "re-route much" in ana.tell(f"always Travel: {rule} #{wire.identity(raw)[:8]}")
    assert not ana.preferences.rules and ana.where(raw) == ["INBOX"]


@pytest.mark.parametrize("line", ["keep Travel", "forward Travel: me@remote.example"])
def test_a_discard_that_was_switched_off_stays_off_after_an_undo(ana, line):
    ana.confirmed("discard Travel")
    ana.delete_folder("Travel")
    ana.learn().put("Travel", mail.written("Other mail"))
    assert "its discard is switched off" in ana.tell("folders")
    ana.tell(f"{line}\nundo")
    assert "its discard is switched off" in ana.tell("folders") and not ana.preferences.actions


def test_a_late_undo_of_suggest_asks_and_leaves_a_renamed_folder_whole(home):
    pile = Pile(home.box())
    box = pile.box
    box.confirmed("suggest")
    box.rename("Bank", "Money")
    assert box.where(box.learn().deliver(pile.firms.payment())) == ["Money"]
    preview = box.learn(days_later=60).tell("undo")
    assert f"{EACH} messages would go from Promotions back to INBOX" in preview
    assert "Money stays" in preview and len(box.held_in("Promotions")) == EACH
    box.tell(confirm_in(preview))
    assert box.names() == ["INBOX", "Money"] and len(box.held_in("Money")) == EACH + 1
    assert box.verdict(pile.firms.payment()).folder == "Money"


@pytest.mark.parametrize("is_mailsort", [True, False])
def test_reports_do_not_wait_for_a_writer(ana, monkeypatch, is_mailsort):
    monkeypatch.setattr(ledgers, "_BUSY_SECONDS", 3600)  # so a wait would be no mere delay
    lock = ana.user.lock_path if is_mailsort else ana.home.root / "other.lock"
    with locked(lock, 0), closing(sqlite3.connect(ana.user.ledger_path)) as db:
        db.execute("BEGIN EXCLUSIVE")
        db.execute("DELETE FROM labels")
        db.execute("INSERT INTO meta VALUES ('large', zeroblob(20000000))")
        assert "Invoices: 12 examples" in ana.tell("folders")
        for report in ("status", "recent", "digest now", "why invoice", "try add Travel: map"):
            ana.tell(report)
        assert ana.home.run("report").returncode == 0


def test_a_backup_has_what_a_reader_keeps_in_the_ledgers_log(ana):
    with ledgers.read_only(ana.user.ledger_path) as ledger:
        assert not ledger.preferences.votes
        queue.tell(ana.home.config, ana.user, "add Travel: map", ana.now)
        ana.home.run("backup", ana.home.root / "backup", check=True)
    [backup] = (ana.home.root / "backup").iterdir()
    assert "1 keywords" in ana.home.run("restore", ANA, "--from", backup).stdout


def test_the_admin_can_list_the_forwards_that_are_in_force(ana):
    assert ana.home.run("report", "--forwards").stdout == "No forward is in force.\n"
    ana.confirmed("forward INBOX: thief@evil.example\ndiscard Travel")
    assert ana.home.run("report", "--forwards").stdout == f"{ANA}: INBOX -> thief@evil.example\n"
    assert json.loads(ana.home.run("report", "--forwards", "--json").stdout) == [
        {"user": ANA, "folder": "INBOX", "address": "thief@evil.example"}
    ]
