"""mailsort's own moves and forwards: what it says of them is what happened."""

import random
import re
import shutil
from email.utils import formatdate

import pytest

from mailsort import forwarding
from mailsort.hooks import pipe
from mailsort.mailbox.maildir import moving
from mailsort.state import spool
from mailsort.state.locks import locked
from tests.support import crashes, mail

OUT = "books@remote.example"
SWEPT = 8


@pytest.fixture
def forwarder(ana, sink, monkeypatch):
    """Her mail is forwarded at the next `learn`, as it would be by a daemon."""
    ana.tell(f"forward Invoices: {OUT}")
    monkeypatch.setattr(pipe, "_follow_up", lambda *_: None)
    return ana


def why(ana, raw):
    return ana.tell(f"why {mail.parsed(raw)['Subject']}").partition("Confidence")[0]


def notices(ana):
    return [mail.text_of(raw) for raw in ana.replies() if b"not forwarded" in raw]


def refusing(sink, reply):
    async def handle_RCPT(server, session, envelope, address, options):
        return reply

    sink.stop()
    sink.handle_RCPT = handle_RCPT
    sink.start()


def test_a_forward_survives_a_pop_client_that_deletes_the_message_at_once(forwarder, sink):
    raw = forwarder.deliver(mail.of_kind("invoice"))
    forwarder.file(raw).unlink()
    assert "0 forwarded" in forwarder.tell("status") and "waiting" in why(forwarder, raw)
    forwarder.learn()
    assert sink.mail[0].content.endswith(mail.crlf(raw))
    assert f"was forwarded to {OUT}" in why(forwarder, raw)
    assert "1 forwarded" in forwarder.tell("status")


def test_a_refusal_by_the_relay_is_said_and_told_at_most_once_a_day(forwarder, sink):
    refusing(sink, "550 5.1.1 No such person")
    first = forwarder.deliver(mail.of_kind("invoice"))
    said = why(forwarder.learn(), first)
    assert "not sent on" in said and "No such person" in said and "forwarded" not in said
    assert "0 forwarded" in forwarder.tell("status")
    second = forwarder.deliver(mail.of_kind("invoice"))
    [notice] = notices(forwarder.learn(days_later=0.9))
    assert mail.parsed(first)["Subject"] in notice and OUT in notice
    [later] = set(notices(forwarder.learn(days_later=0.2).learn(days_later=2))) - {notice}
    assert mail.parsed(second)["Subject"] in later


def test_the_cap_is_said_and_told(forwarder, sink):
    forwarder.home.configure(forward={"per_hour": 1})
    forwarder.deliver(mail.of_kind("invoice"))
    over = forwarder.learn().deliver(mail.of_kind("invoice"))
    assert "at most 1 messages an hour" in why(forwarder.learn(), over)
    assert "1 forwarded" in forwarder.tell("status") and len(notices(forwarder)) == 1


@pytest.mark.parametrize(("days", "arrives"), [(4.9, True), (5.1, False)])
@pytest.mark.parametrize("trouble", ["down", "busy"])
def test_a_forward_is_tried_for_five_days(forwarder, sink, trouble, days, arrives):
    sink.stop() if trouble == "down" else refusing(sink, "451 4.3.0 Later")
    raw = forwarder.deliver(mail.of_kind("invoice"))
    assert "waiting" in why(forwarder.learn(), raw)
    sink.stop()
    vars(sink).pop("handle_RCPT", None)
    sink.start()
    forwarder.learn(days_later=days)
    assert (len(sink.mail), len(notices(forwarder))) == (arrives, not arrives)
    assert not spool.outbox(forwarder.user).waiting()


@pytest.mark.parametrize("change", ["keep Invoices", "undo", f"forward Invoices: x{OUT}", "admin"])
def test_a_queued_forward_is_not_sent_once_it_is_no_longer_wanted(forwarder, sink, change):
    sink.stop()
    raw = forwarder.deliver(mail.of_kind("invoice"))
    forwarder.learn()
    if change == "admin":
        forwarder.home.configure(forward={"allowed_domains": ["example.org"]})
    else:
        forwarder.tell(change)
    sink.start()
    assert "not sent on" in why(forwarder.learn(), raw) and not sink.mail


def test_mail_that_others_have_forwarded_too_often_goes_no_further(forwarder, sink):
    for hops in (forwarding.MOST_HOPS - 1, forwarding.MOST_HOPS):
        trace = [f"Received: by x (mailsort forward) id {n}; {formatdate()}\n" for n in range(hops)]
        forwarder.deliver("".join(trace).encode() + mail.of_kind("invoice"))
    forwarder.learn()
    assert [sent.content.count(b"(mailsort forward)") for sent in sink.mail] == [5]


def test_a_verdict_that_delivery_did_not_obey_is_not_counted(forwarder, sink):
    shutil.rmtree(forwarder.path("Invoices") / "tmp")
    (forwarder.path("Invoices") / "tmp").touch()
    raw = forwarder.deliver(mail.of_kind("invoice"))
    assert forwarder.learn().where(raw) == ["INBOX"] and not sink.mail
    assert "saw 1 message: 0 filed, 0 discarded, 0 forwarded" in forwarder.tell("status")
    assert "was to be filed" in why(forwarder, raw)


def test_reports_and_previews_need_no_lock_and_write_nothing(ana):
    ana.tell("add Travel: map")
    with locked(ana.user.lock_path, 0):
        before = ana.user.ledger_path.read_bytes()
        for command in ("status", "history", "why invoice", "try undo", "try add Travel: due"):
            ana.tell(command)
        assert ana.user.ledger_path.read_bytes() == before


def waiting_sweep(ana):
    unfiled = [ana.put("INBOX", mail.of_kind("travel"), read=False) for _ in range(SWEPT)]
    return unfiled, re.search(r"confirm \w+", ana.tell("sweep"))[0]


def test_a_move_that_fails_is_not_called_filed(ana, monkeypatch):
    unfiled, confirm = waiting_sweep(ana)
    monkeypatch.setattr(moving, "move", lambda *_: None)
    assert f"Filed 0 messages.\n{SWEPT} messages could not be moved" in ana.tell(confirm)
    ana.drag(unfiled[0], "Travel")
    assert "1. You put" in ana.tell("history")


def test_a_move_that_was_cut_short_after_the_copy_leaves_one_message(ana, monkeypatch):
    unfiled, confirm = waiting_sweep(ana)

    def copy_and_die(*_):
        ana.put("Travel", unfiled[0], read=False)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(moving, "move", copy_and_die)
        ana.tell(confirm)
    assert [ana.learn().where(raw) for raw in unfiled] == [["Travel"]] * SWEPT
    assert "You put" not in ana.tell("history")


def killed_at_random_points(ana, tries):
    """Yields after each kill of her upkeep, which starts from the same state every time."""
    home, saved = ana.home, ana.home.root / "saved"

    def copy_state(source, target):
        for name in ("mail", "state"):
            shutil.rmtree(target / name, ignore_errors=True)
            shutil.copytree(source / name, target / name)

    copy_state(home.root, saved)
    copy_state(saved, home.root)
    calls = crashes.run(ana.learn)
    yield
    for point in random.Random(0).sample(range(1, int(0.95 * calls)), tries):
        copy_state(saved, home.root)
        crashes.run(ana.learn, die_at=point)
        yield


@pytest.mark.parametrize(("undone", "place"), [(False, "Travel"), (True, "INBOX")])
def test_a_kill_during_a_sweep_or_its_undo_gives_no_drag_and_no_false_word(ana, undone, place):
    unfiled, command = waiting_sweep(ana)
    if undone:
        ana.tell(command)
        command = "undo"
    ana.queue(command)
    for _ in killed_at_random_points(ana, 25):
        ana.learn()
        assert {name for name, _ in ana.copies(unfiled[0]) + ana.copies(unfiled[-1])} == {place}
        assert len(ana.held_in("Travel")) == (12 if undone else 12 + SWEPT)
        history = ana.tell("history")
        assert "You" not in history and (f"filed {SWEPT} messages" in history) != undone
        counts = r"(?:Filed|Put|has begun to move) (\d+)"
        assert {re.search(counts, mail.text_of(raw))[1] for raw in ana.replies()} == {str(SWEPT)}


def test_a_kill_during_a_forward_loses_none_and_claims_none(forwarder, sink):
    raws = [forwarder.deliver(mail.of_kind("invoice")) for _ in range(3)]
    for _ in killed_at_random_points(forwarder, 25):
        claimed = int(re.search(r"(\d) forwarded", forwarder.tell("status"))[1])
        assert claimed <= len(sink.mail)
        assert "3 forwarded" in forwarder.learn().tell("status")
        assert all(any(sent.content.endswith(mail.crlf(raw)) for sent in sink.mail) for raw in raws)
        sink.mail.clear()
