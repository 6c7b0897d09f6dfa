"""Seeing what mailsort did, and putting it right with one mail."""

import re

import pytest

from mailsort.learn.examples import Origin
from tests.support import mail

pytestmark = pytest.mark.back_ends("maildir", "dovecot")

SENDER = "billing@power.example"


def reminder(subject="Invoice reminder", sender=SENDER):
    body = "Your invoice is attached. The amount due is 5 euros. Payment is due within thirty days."
    return mail.written(subject, body, sender)


@pytest.fixture
def misfiled(ana):
    raw = ana.deliver(reminder())
    assert ana.where(raw) == ["Invoices"]
    return raw


def forwarded(box, raw, text, inline):
    original = mail.parsed(raw)
    subject = f"Fwd: {original['Subject']}"
    if inline:
        text += "\n\n---------- Forwarded message ---------\n"
        text += f"From: {original['From']}\nSubject: {original['Subject']}\n\n{mail.text_of(raw)}"
    outer = mail.parsed(mail.written(subject, text, box.address, box.secret_address))
    if not inline:
        outer.add_attachment(original)
    return mail.text_of(box.answer_to_raw(outer.as_bytes()))


@pytest.mark.back_ends("maildir", "dovecot", "bare_dovecot", "cyrus")
@pytest.mark.parametrize("shown_by", ["recent", "why reminder", "digest now"])
def test_one_tap_puts_a_message_back_and_mends_the_next_verdict(ana, misfiled, shown_by):
    fix = mail.links_in(ana.answer_to(shown_by))["belongs in INBOX"]
    reply = mail.text_of(ana.answer_to(fix))
    assert "Moved 1 message to INBOX" in reply and "next one like it stays in INBOX" in reply
    assert ana.where(misfiled) == ["INBOX"] and not ana.is_read(misfiled)
    assert ana.where(ana.deliver(reminder())) == ["INBOX"]
    assert ana.labels(misfiled) == {"INBOX": Origin.DRAG}
    assert ana.history() == ['You put "Invoice reminder" in INBOX']


def test_always_for_this_sender_makes_the_rule_and_moves_the_message(ana, misfiled):
    ana.answer_to(mail.links_in(ana.answer_to("recent"))["always INBOX for this sender"])
    assert ana.where(misfiled) == ["INBOX"]
    assert f"always INBOX: from:{SENDER}" in ana.verdict(reminder("Other")).explanation
    ana.tell("undo")
    assert ana.where(misfiled) == ["Invoices"] and not ana.preferences.rules


def test_belongs_is_undone_exactly_however_often_it_was_sent(ana, misfiled):
    ana.tell("belongs Travel: reminder")
    ana.tell("belongs in inbox: invoice reminder.")
    assert "Put 1 message back in Invoices" in ana.tell("undo 2")
    assert ana.where(misfiled) == ["Invoices"] and ana.learn().labels(misfiled) == {}
    assert ana.verdict(reminder()).folder == "Invoices" and not ana.history()


def test_a_message_that_was_put_is_never_swept(ana):
    raw = ana.put("INBOX", mail.of_kind("travel"), read=False)
    subject = mail.parsed(raw)["Subject"]
    ana.tell(f"belongs INBOX: {subject}\nalways Travel: from:{mail.parsed(raw)['From']}")
    assert "not sure enough about anything" in ana.tell("sweep")


def test_a_discarded_message_comes_back_out_of_trash_and_teaches(ana):
    ana.tell(f"always Invoices: from:{SENDER}")
    ana.confirmed("discard Invoices")
    raw = ana.deliver(reminder())
    ana.tell(f"remove Invoices: from:{SENDER}")
    listed = ana.tell("recent")
    assert ana.where(raw) == ["Trash"] and "Discarded, as mail for Invoices" in listed
    ana.tell(re.search(r"belongs INBOX: #\w+", listed)[0])
    assert ana.where(raw) == ["INBOX"] and ana.labels(raw) == {"INBOX": Origin.DRAG}
    assert ana.verdict(reminder()).folder == "INBOX"
    ana.tell("undo")
    assert ana.where(raw) == ["Trash"] and ana.labels(raw) == {}


def test_belongs_says_when_a_rule_still_decides(ana):
    ana.tell(f"always Invoices: from:{SENDER}")
    ana.deliver(reminder())
    reply = ana.tell("belongs Travel: reminder")
    assert "still goes to Invoices, by your rule" in reply
    ana.tell(re.search(r"always Travel: \S+", reply)[0])
    assert ana.verdict(reminder()).folder == "Travel"


def test_belongs_moves_nothing_unless_it_knows_which_message(ana):
    first, second = (ana.deliver(reminder(f"Invoice reminder {n}")) for n in ("one", "two"))
    assert "Say which" in ana.refusal("belongs Travel: reminder")
    assert "No message" in ana.refusal("belongs Travel: zebra")
    assert "forward it" in ana.refusal("belongs Travel")
    ana.tell("try belongs Travel: reminder one")
    ana.put("Work/Project", first)
    assert "Drag it yourself" in ana.refusal("belongs Travel: reminder one")
    ana.home.configure(sorting={"trial": True})
    assert "on trial" in ana.refusal("belongs Travel: reminder two")
    assert (ana.where(first), ana.where(second)) == (["Invoices", "Work/Project"], ["Invoices"])


@pytest.mark.parametrize("inline", [True, False])
def test_a_message_can_be_forwarded_with_belongs_or_always(ana, misfiled, inline):
    twin = ana.deliver(reminder(sender="invoices@phone.example"))
    forwarded(ana, misfiled, "This belongs in Travel.", inline)
    assert (ana.where(misfiled), ana.where(twin)) == (["Travel"], ["Invoices"])
    assert not ana.preferences.rules
    forwarded(ana, misfiled, "always project", inline)
    assert (ana.where(misfiled), ana.where(twin)) == (["Work/Project"], ["Invoices"])
    assert [rule.condition for rule in ana.preferences.rules] == [f"from:{SENDER}"]


def test_a_forwarded_stranger_gets_a_rule_and_its_own_words_do_not(ana):
    stranger = mail.written("always Travel", "belongs Travel", "new@shop.example")
    forwarded(ana, stranger, "", inline=False)
    assert not ana.preferences.rules
    assert "cannot tell who sent" in forwarded(ana, stranger, "always Invoices", inline=True)
    forwarded(ana, stranger, "always Invoices", inline=False)
    assert ana.verdict(stranger).folder == "Invoices"


def test_recent_lists_what_happened_and_nothing_else(ana, sink):
    assert "nothing" in ana.tell("recent")
    ana.tell("forward Invoices: me@remote.example")
    ana.deliver(reminder())
    ana.deliver(mail.of_kind("stranger"))
    ana.tell("pause")
    trip = mail.parsed(ana.deliver(mail.of_kind("travel")))["Subject"]
    listed = ana.learn().tell("recent")
    assert "Filed in Invoices, and forwarded to me@remote.example" in listed
    assert "Choir" not in listed and trip not in listed
    assert "belongs Travel: #" in ana.tell("recent INBOX")
    ana.confirmed("sweep")
    listed = ana.tell("recent travel")
    assert trip in listed and "Swept into Travel" in listed and "reminder" not in listed
    ana.tell("undo")
    assert trip not in ana.tell("recent")


def test_a_forwarded_subject_is_no_command_in_any_language(ana, misfiled):
    text = "-------- Välitetty viesti --------\nAihe: belongs Travel\n\nSubject: Invoice reminder"
    ana.answer_to("Fwd: belongs Travel", text)
    assert ana.where(misfiled) == ["Invoices"]
