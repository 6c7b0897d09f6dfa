"""After a soak run: account for every message, drag, command and forward."""

import re
import time
from collections import Counter
from contextlib import suppress

from mailsort.learn.examples import Origin
from mailsort.mail import wire
from mailsort.state import spool
from mailsort.state.ledger import opened
from tests.support import mail
from tests.support.home import wait_until

NUMBER = re.compile(rb"^X-Soak: (\d+)", re.M)
MUST_BE_ZERO = (
    "lost",
    "altered",
    "copies that show another user's folder",
    "false drags",
    "false statements about forwards",
    "drags lost",
    "commands lost",
    "forwards lost",
    "bulk moves lost",
)
MUST_HAPPEN = ("moved out of INBOX", "drags", "forwards")
_OWN_FIELDS = re.compile(rb"^x-mailsort-.*(?:\n[ \t].*)*", re.I | re.M)
_OWNER = re.compile(rb"\b(ana|bob|cy)-")


def taken_for_drags(box):
    """Identities, by the labels and by the history."""
    with opened(box.user, wait=120) as ledger:
        examples, history = ledger.messages.examples(), ledger.history.latest()
    moved = {one.identity for one in examples if one.origin in (Origin.DRAG, Origin.BULK)}
    told = (entry for entry in history if entry.kind in ("drag", "rescue", "bulk"))
    return moved.union(*(entry.before.memories for entry in told))


def count(run):
    stack, site = run.stack, run.site
    wait_until(lambda: not stack.queued() or stack.flush() or time.sleep(0.5), 900)
    with suppress(AssertionError):  # the daemon must catch up by itself
        wait_until(lambda: not any(_missing(run).values()) or time.sleep(1), run.patience)
    stack.daemon.stop()
    false = (taken_for_drags(site.ana) - run.tried) | run.false_drags
    return {
        **_copies(run),
        "drags": len(run.dragged),
        "false drags": len(false | taken_for_drags(site.bob) | taken_for_drags(site.cy)),
        **_acts(run),
        **_missing(run),
        "faults": sum(run.faults.values()),
    }


def _shows_anothers_folder(raw, address):
    fields = b"".join(_OWN_FIELDS.findall(wire.split(raw)[0]))
    return any(not address.startswith(f"{owner.decode()}@") for owner in _OWNER.findall(fields))


def _copies(run):
    copies, deliveries, altered, moved = Counter(), set(), 0, 0
    shown = sum(_shows_anothers_folder(sent.content, "") for sent in run.stack.sink.mail)
    for box in (run.site.ana, run.site.bob, run.site.cy):
        for folder, entry in box.files():
            if found := NUMBER.search(raw := entry.path.read_bytes()):
                copies[int(found[1]), box.address] += 1
                deliveries.add((int(found[1]), box.address, wire.first_field(raw, "received")))
                altered += not mail.lf(raw).endswith(run.sent[int(found[1])])
                moved += folder != "INBOX" and wire.identity(raw) not in run.tried
                shown += _shows_anothers_folder(raw, box.address)
    return {
        "copies accepted": len(run.accepted),
        "lost": sum(not copies[copy] for copy in run.accepted),
        "altered": altered,
        "duplicated": sum(copies.values()) - len(copies),
        "of those, sent again by Postfix": len(deliveries) - len(copies),
        "moved out of INBOX": moved,
        "copies that show another user's folder": shown,
    }


def _forwarded(run):
    forwards = (sent for sent in run.stack.sink.mail if sent.mail_from == mail.ANA)
    return {wire.identity(sent.content) for sent in forwards}


def _acts(run):
    """`why`, `recent` and `status` say what the journal does."""
    arrived = _forwarded(run)
    with opened(run.site.ana.user) as ledger:
        forwards, done = ledger.journal.forwards_since(0), ledger.journal.done_since(0)
        mistaken = _untaught(run, ledger) & _in_doubt(run, ledger)
        refused = _refused_by_the_relay(ledger)
    said = {act.identity for act in forwards if act.state == "done"}
    return {
        "drags that no sync can tell": len(mistaken),
        "swept": sum(act.kind == "sweep" for act in done),
        "forwards": len(arrived),
        "forwards that the relay refused": len(refused),
        "false statements about forwards": len(said ^ arrived),
    }


def _untaught(run, ledger):
    names = {folder.id: folder.name for folder in ledger.folders.present()}
    taught = {(e.identity, names.get(e.folder)) for e in ledger.messages.examples()}
    return {identity for identity, _ in run.dragged.items() - taught}


def _in_doubt(run, ledger):
    """Drags that look like a rule's work, a second delivery, or a move that mailsort owed."""
    names = {folder.id: folder.name for folder in ledger.folders.present()}
    acts = ledger.journal.done_since(0)
    same_way = run.dragged.items() & {(act.identity, names.get(act.target)) for act in acts}
    unused = {v.record.identity for v in ledger.verdicts.since(0) if v.outcome == "overruled"}
    seen = (one for one in run.dragged if ledger.messages.has_text(one))
    twice = {one for one in seen if len(ledger.messages.trace(one).deliveries) > 1}
    return unused | twice | {identity for identity, _ in same_way}


def _refused_by_the_relay(ledger):
    """Some real mail has lines that are too long for it."""
    forwards = ledger.journal.forwards_since(0)
    return {act.identity for act in forwards if act.reason.startswith("the mail server said 5")}


def _missing(run):
    site = run.site
    with opened(site.ana.user, wait=120) as ledger:
        owed = {
            found.record.identity
            for found in ledger.verdicts.since(0)
            if found.record.verdict.forward_to and found.outcome == "obeyed"
        }
        unsent = owed - _forwarded(run) - _refused_by_the_relay(ledger)
        missing = {
            "drags lost": len(_untaught(run, ledger) - _in_doubt(run, ledger)),
            "commands lost": run.commands - len(ledger.preferences.votes),
            "forwards lost": len(unsent) + len(spool.outbox(site.ana.user).waiting()),
        }
    with opened(site.dee.user, wait=120) as ledger:
        moved = sum(example.origin == Origin.BULK for example in ledger.messages.examples())
        return missing | {"bulk moves lost": len(ledger.messages.with_text()) - moved}
