"""`block`, `pause Folder`, `sweep Folder`, `digest now` and `caution`."""

import pytest

from tests.support import mail

pytestmark = pytest.mark.back_ends("maildir", "dovecot")


def written_by(sender):
    return mail.written("Your invoice", "The amount due is attached", sender)


@pytest.mark.parametrize("junk", [None, "Spam"])
def test_a_blocked_sender_goes_to_junk_which_is_made_if_need_be(ana, junk):
    if junk:
        ana.folder(junk)
    ana.tell("try block billing@power.example")
    assert "Junk" not in ana.names()
    ana.tell("block Power <Billing@power.example>\nblock pests.example")
    senders = ("billing@power.example", "a@mail.pests.example", "accounts@hosting.example")
    places = [ana.where(ana.deliver(written_by(sender))) for sender in senders]
    assert places == [[junk or "Junk"], [junk or "Junk"], ["Invoices"]]
    assert "all of @pests.example" in ana.refusal("unblock a@pests.example")
    assert "not blocked" in ana.refusal("unblock kim@work.example")
    ana.tell("unblock billing@power.example, @pests.example")
    assert ana.verdict(written_by(senders[0])).folder == "Invoices" and not ana.preferences.rules


def test_the_narrower_of_a_block_and_a_rule_wins(ana):
    ana.tell("always Travel: from:friend@pests.example\nalways Travel: from:@good.example")
    assert "it wins: always Travel: from:friend" in ana.tell("block pests.example, x@good.example")
    senders = ("friend@pests.example", "x@pests.example", "x@good.example", "y@good.example")
    folders = [ana.verdict(written_by(sender)).folder for sender in senders]
    assert folders == ["Travel", "Junk", "Junk", "Travel"]


def test_one_folder_can_be_paused(ana, sink):
    def folders():
        return [ana.verdict(mail.of_kind(kind)).folder for kind in ("travel", "invoice")]

    ana.tell("forward Travel: me@remote.example\npause travel")
    assert folders() == ["INBOX", "Invoices"] and "Travel is paused" in ana.tell("status")
    assert ana.verdict(mail.of_kind("travel")).action == "file"
    ana.rename("Travel", "Trips")
    ana.tell("pause")
    assert "New mail for Trips stays" in ana.tell("resume") and folders() == ["INBOX", "Invoices"]
    ana.tell("resume Trips")
    assert folders() == ["Trips", "Invoices"]


def test_a_sweep_can_be_for_one_folder_and_leaves_a_paused_one_out(ana):
    kinds = ("travel", "invoice", "project")
    waiting = [ana.put("INBOX", mail.of_kind(kind), read=False) for kind in kinds]
    ana.confirmed("sweep Travel")
    assert [ana.where(raw)[0] for raw in waiting] == ["Travel", "INBOX", "INBOX"]
    assert "sweep Travel, which filed 1 message" in ana.tell("history")
    ana.tell("pause Invoices")
    ana.confirmed("sweep")
    assert [ana.where(raw)[0] for raw in waiting] == ["Travel", "INBOX", "Work/Project"]


def test_digest_now_answers_at_once_and_changes_no_setting(ana):
    assert "Nothing has been moved" in ana.tell("digest now")
    ana.deliver(mail.of_kind("travel"))
    assert "Filed in Travel (1)" in ana.tell("digest now")
    assert ana.preferences.digest == "unread" and not ana.history()


def test_caution_moves_the_threshold_both_ways(ana):
    raw = mail.written("Booking", "Your seat is reserved", "new@rail.example")
    confidence = ana.verdict(raw).confidence
    for step, level, folders in ((0.001, "low", "INBOX Travel"), (-0.001, "high", "Travel INBOX")):
        ana.home.configure(sorting={"threshold": confidence + step, "discard_threshold": 1.0})
        ana.tell("caution normal")
        before = ana.verdict(raw).folder
        reply = ana.tell(f"caution {level}")
        assert "Held" not in reply and f"{before} {ana.verdict(raw).folder}" == folders
