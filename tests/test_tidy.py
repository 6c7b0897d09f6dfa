"""Mail that was read and left in INBOX is filed later."""

import pytest

from mailsort.learn.examples import Origin
from mailsort.state import filters
from tests.support import firms, mail

pytestmark = pytest.mark.back_ends("maildir", "dovecot", "bare_dovecot")


def waiting(box, kind="travel"):
    """Mail that mailsort could file, and that the user has just read in INBOX."""
    raw = box.put("INBOX", mail.of_kind(kind), read=False)
    box.learn().read(raw)
    box.learn()
    return raw


def answered(box):
    """An answer to the user's own mail, which is like their invoices."""
    question = box.put(
        "Sent", mail.written("My invoice", "Is it right?", box.address, "x@y.example")
    )
    box.learn()
    header = f"In-Reply-To: {mail.parsed(question)['Message-ID']}\n".encode()
    return box.deliver(header + mail.of_kind("invoice"))


def test_an_answer_is_seen_first_and_then_filed_without_teaching(ana):
    ana.tell("tidy after 2 days")
    raw = answered(ana)
    assert ana.learn(days_later=5).where(raw) == ["INBOX"]
    ana.read(raw)
    examples = len(filters.load(ana.learn().user).model.label)
    assert ana.learn(days_later=1.9).where(raw) == ["INBOX"]
    assert ana.learn(days_later=0.2).where(raw) == ["Invoices"] and ana.is_read(raw)
    assert ana.learn(days_later=3).labels(raw) == {}
    assert len(filters.load(ana.user).model.label) == examples
    assert "Tidied into Invoices" in ana.tell("recent")
    assert "after you had read it" in ana.tell(f"why {mail.parsed(raw)['Subject']}")


def test_it_is_off_until_asked_for_and_while_paused_or_on_trial(ana):
    raw = waiting(ana)
    assert ana.learn(days_later=3).where(raw) == ["INBOX"]
    assert "Due already: 1" in ana.tell("pause\ntidy after 2 days")
    assert ana.learn().where(raw) == ["INBOX"]
    ana.tell("resume\npause Travel")
    assert ana.learn().where(raw) == ["INBOX"]
    ana.home.configure(sorting={"trial": True})
    ana.tell("resume Travel")
    assert ana.learn().where(raw) == ["INBOX"]
    ana.home.configure(sorting={"trial": False})
    ana.tell("tidy off")
    assert ana.learn().where(raw) == ["INBOX"]
    ana.tell("undo")
    assert ana.learn().where(raw) == ["Travel"]


def test_what_is_unread_flagged_placed_or_unsure_stays(ana):
    ana.tell("tidy after 1 day")
    flagged, unsure, personal = waiting(ana), waiting(ana, "stranger"), waiting(ana, "personal")
    unread = ana.put("INBOX", mail.of_kind("travel"), read=False)
    placed = ana.held_in("Invoices")[0]
    ana.tell("always Invoices: invoice\nalways Invoices: payment")
    ana.drag(placed, "INBOX")
    ana.flag(flagged)
    ana.learn().learn(days_later=4)
    staying = (flagged, unsure, personal, unread, placed)
    assert [ana.where(raw) for raw in staying] == [["INBOX"]] * 5
    ana.flag(flagged, False)
    ana.put("INBOX", mail.of_kind("personal"))  # some servers report flags only with new mail
    assert ana.learn().where(flagged) == ["INBOX"]
    assert ana.learn(days_later=1.1).where(flagged) == ["Travel"]


def test_it_neither_forwards_nor_discards(ana, sink):
    trip, invoice = waiting(ana), waiting(ana, "invoice")
    ana.confirmed("discard Travel")
    ana.tell("forward Invoices: me@remote.example\ntidy after 0 days")
    ana.learn().learn()
    assert (ana.where(trip), ana.where(invoice)) == (["Travel"], ["Invoices"])
    assert "0 forwarded" in ana.tell("status")


def test_undo_brings_it_back_for_good(ana):
    ana.tell("tidy after 2 days")
    raw = waiting(ana)
    assert ana.learn(days_later=2.1).where(raw) == ["Travel"]
    assert "Undone: tidy, which filed 1 message" in ana.tell("undo")
    assert ana.learn(days_later=3).where(raw) == ["INBOX"] and ana.preferences.tidy_after


def test_the_undo_link_of_the_command_takes_back_the_backlog_too(ana):
    old = ana.put("INBOX", mail.of_kind("travel"), days_ago=5)
    undo = mail.links_in(ana.answer_to("tidy after 2 days"))["undo"]
    assert ana.where(old) == ["Travel"]
    ana.tell(undo)
    assert ana.where(old) == ["INBOX"] and ana.preferences.tidy_after is None


def code_for(box, shop):
    raw = box.deliver(shop.urgent(firms.SHOP))
    assert box.where(raw) == ["INBOX"]
    box.read(raw)
    return raw


def test_each_days_code_is_seen_first_and_ends_up_in_its_folder(home):
    shop = firms.Firms()
    ana, codes = shop.fill(home.box()), []
    ana.tell("tidy after 3 days")
    for _ in range(4):
        codes.append(code_for(ana, shop))
        ana.learn().learn(days_later=1.1)
    ana.learn(days_later=3).learn(days_later=2)
    assert [ana.where(code) for code in codes] == [["Offers"]] * 4
    assert ana.verdict(shop.urgent(firms.SHOP)).folder == "INBOX"


def test_codes_that_piled_up_before_are_tidied_too(home):
    shop = firms.Firms()
    ana = shop.fill(home.box())
    codes = [code_for(ana, shop) for _ in range(3)]
    ana.learn().learn(days_later=3).tell("tidy after 2 days")
    assert [ana.learn().where(code) for code in codes] == [["Offers"]] * 3


def test_what_it_leaves_in_inbox_still_teaches(ana):
    ana.tell("tidy after 2 days")
    raw = waiting(ana, "personal")
    assert ana.learn(days_later=2.1).learn(days_later=0.1).labels(raw) == {"INBOX": Origin.READ}
