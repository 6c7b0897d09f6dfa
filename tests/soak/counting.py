"""After a soak run: account for every message, drag, command, forward and act on the page."""

import re
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from math import inf

from mailsort.learn.examples import INBOX, Origin
from mailsort.mail import wire
from mailsort.state import spool
from mailsort.state.ledger import opened, read_only
from tests.support import mail
from tests.support.home import wait_until

HANG_SECONDS = 600  # it only ends a wait that would never end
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
    "uploaded mail moved or forwarded",
    "flagged mail moved or forwarded",
    "mail sorted twice",
    "page acts lost",
    "screens with another user's text",
    "screens that failed",
    "work left undone",
)
MUST_HAPPEN = (
    "moved out of INBOX",
    "drags",
    "forwards",
    "uploads",
    "flags",
    "page acts",
    "screens",
)
_OWN_FIELDS = re.compile(rb"^x-mailsort-.*(?:\n[ \t].*)*", re.I | re.M)
_OWNER = re.compile(rb"\b(ana|bob|cy)-")


def taken_for_drags(user):
    """Identities, by the labels and by the history."""
    with opened(user, wait=120) as ledger:
        examples, history = ledger.messages.examples(), ledger.history.latest()
    moved = {one.identity for one in examples if one.origin in (Origin.DRAG, Origin.BULK)}
    told = (entry for entry in history if entry.kind in ("drag", "rescue", "bulk"))
    return moved.union(*(entry.before.memories for entry in told))


def count(run):
    stack, site = run.stack, run.site
    wait_until(
        lambda: not (stack.queued() or stack.queued()) or stack.flush() or time.sleep(0.5),
        HANG_SECONDS,
    )
    with suppress(AssertionError):  # the daemons must catch up by themselves
        wait_until(lambda: not any(_missing(run).values()) or time.sleep(1), HANG_SECONDS)
    for daemon in site.daemons:
        daemon.stop()
    false = set().union(*map(taken_for_drags, site.anas_states)) - run.tried
    false = false.union(run.false_drags, *map(taken_for_drags, (site.bob.user, site.cy.user)))
    _show(run, "taken for a drag", false)
    places = _places(site.ana)
    return {
        **_copies(run),
        "drags": len(run.client.dragged),
        "false drags": len(false),
        **_acts(run),
        **_missing(run),
        **_left_alone(run, places),
        "mail sorted twice": len(_sorted_twice(run, places)),
        **(_on_the_page(run, places) if run.visitors else {}),
        "faults": sum(run.faults.values()),
    }


def _places(box):
    """For each message, the folder of each of its copies."""
    places = defaultdict(list)
    for folder, entry in box.files():
        places[wire.identity(entry.path.read_bytes())].append(folder)
    return places


def _from_each_daemon(run, read):
    """The lists that `read` makes of Ana's ledgers, joined."""
    found = []
    for user in run.site.anas_states:
        with read_only(user.ledger_path) as ledger:
            found += read(ledger)
    return found


def _done(run, *kinds):
    acts = _from_each_daemon(run, lambda ledger: ledger.journal.done_since(0))
    return [act for act in acts if act.kind in kinds]


def _left_alone(run, places):
    """`sweep` may move uploaded mail. A flag holds back the moves that are decided after it."""
    client, forwarded = run.client, _forwarded(run)
    moved = {one for one, folders in places.items() if set(folders) != {"INBOX"}}
    swept = {act.identity for act in _done(run, "sweep")}
    late = {
        act.identity
        for act in _done(run, "file", "sweep")
        if act.target != INBOX and act.time > client.flagged.get(act.identity, inf)
        if len(places[act.identity]) == 1
    }
    always_flagged = run.flagged_by_rule | client.uploaded_flagged
    wronged = late | (always_flagged & (moved | forwarded))
    _show(run, "flagged, and moved or forwarded", wronged)
    return {
        "uploads": len(client.uploaded & places.keys()),
        "uploaded mail moved or forwarded": len(client.uploaded & (moved - swept | forwarded)),
        "flags": len(client.flagged.keys() | (always_flagged & places.keys())),
        "flagged mail moved or forwarded": len(wronged),
    }


def _show(run, what, identities):
    """Who did what to Ana's copies. A file's name has its flags."""
    for folder, entry in run.site.ana.files() if identities else ():
        if (identity := wire.identity(entry.path.read_bytes())) in identities:
            acts = _from_each_daemon(run, lambda ledger, one=identity: ledger.journal.about(one))
            ana = f"flagged {run.client.flagged.get(identity)}, dragged {identity in run.tried}"
            print(run.hook, what, folder, entry.file_name, ana, acts, file=sys.stderr)


def _sorted_twice(run, places):
    """After arrival, by two daemons or by one. Each copy of a duplicate may be sorted."""
    sorted_ = Counter(act.identity for act in _done(run, "file"))
    return {one for one, times in sorted_.items() if times > len(places[one])}


def _on_the_page(run, places):
    visitors, swept = run.visitors, {act.identity for act in _done(run, "sweep")}
    with opened(run.site.ana.user) as ledger:
        name = ledger.folders.names()[visitors.folder]
        taught = {e.identity for e in ledger.messages.examples() if e.folder == visitors.folder}
    unfiled = [one for one in visitors.filed if name not in places[one] or one not in taught]
    kept = [one for one in visitors.undone - swept if "INBOX" not in places[one] or one in taught]
    _show(run, "filed on the page, in vain", unfiled)
    _show(run, "undone on the page, in vain", kept)
    return {
        "page acts": len(visitors.filed) + 2 * len(visitors.undone),
        "of those, undos": len(visitors.undone),
        "page acts lost": len(unfiled) + len(kept),
        "screens": visitors.screens,
        "screens with another user's text": visitors.leaks,
        "screens that failed": visitors.errors,
    }


def _shows_anothers_folder(raw, address):
    fields = b"".join(_OWN_FIELDS.findall(wire.split(raw)[0]))
    return any(not address.startswith(f"{owner.decode()}@") for owner in _OWNER.findall(fields))


def _copies(run):
    copies, deliveries, twins, altered, moved = Counter(), set(), set(), 0, 0
    shown = sum(_shows_anothers_folder(sent.content, "") for sent in run.stack.sink.mail)
    for box in (run.site.ana, run.site.bob, run.site.cy):
        for folder, entry in box.files():
            if found := NUMBER.search(raw := entry.path.read_bytes()):
                copies[int(found[1]), box.address] += 1
                delivery = (int(found[1]), box.address, wire.first_field(raw, "received"))
                if delivery in deliveries:
                    twins.add(wire.identity(raw))
                deliveries.add(delivery)
                altered += not mail.lf(raw).endswith(run.sent[int(found[1])])
                moved += folder != "INBOX" and wire.identity(raw) not in run.tried
                shown += _shows_anothers_folder(raw, box.address)
    _show(run, "copied after delivery", twins)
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
        mistaken = _untaught(run, ledger) & _in_doubt(run, ledger)
    forwards = _from_each_daemon(run, lambda ledger: ledger.journal.forwards_since(0))
    said = {act.identity for act in forwards if act.state == "done"}
    return {
        "drags that no sync can tell": len(mistaken),
        "swept": len(_done(run, "sweep")),
        "forwards": len(arrived),
        "forwards that the relay refused": len(_from_each_daemon(run, _refused_by_the_relay)),
        "false statements about forwards": len(said ^ arrived),
    }


def _untaught(run, ledger):
    names = {folder.id: folder.name for folder in ledger.folders.present()}
    taught = {(e.identity, names.get(e.folder)) for e in ledger.messages.examples()}
    return {identity for identity, _ in run.client.dragged.items() - taught}


def _in_doubt(run, ledger):
    """Drags that look like a rule's work, a second delivery, or a move that mailsort owed."""
    names = {folder.id: folder.name for folder in ledger.folders.present()}
    acts = ledger.journal.done_since(0)
    dragged = run.client.dragged
    same_way = dragged.items() & {(act.identity, names.get(act.target)) for act in acts}
    unused = {v.record.identity for v in ledger.verdicts.since(0) if v.outcome == "overruled"}
    seen = (one for one in dragged if ledger.messages.has_text(one))
    twice = {one for one in seen if len(ledger.messages.trace(one).deliveries) > 1}
    return unused | twice | {identity for identity, _ in same_way}


def _refused_by_the_relay(ledger):
    """Some real mail has lines that are too long for it."""
    forwards = ledger.journal.forwards_since(0)
    return {act.identity for act in forwards if act.reason.startswith("the mail server said 5")}


def _unsent(run, ledger):
    owed = {
        found.record.identity
        for found in ledger.verdicts.since(0)
        if found.record.verdict.forward_to and found.outcome == "obeyed"
    }
    return owed - _forwarded(run) - _refused_by_the_relay(ledger)


def _undone_work(run, ledger):
    unseen = run.for_ana - ledger.folders.all_mail()
    journal = ledger.journal
    return [*unseen, *ledger.arrivals.waiting(), *journal.owed_moves(), *journal.owed_forwards()]


def _missing(run):
    site, users = run.site, run.site.anas_states
    queues = [queue(user) for user in users for queue in (spool.verdicts, spool.handed)]
    work = [path for queue in queues for path in queue.waiting()]
    work += _from_each_daemon(run, partial(_undone_work, run))
    unsent = _from_each_daemon(run, partial(_unsent, run))
    unsent += [path for user in users for path in spool.outbox(user).waiting()]
    with read_only(site.ana.user.ledger_path) as ledger:
        missing = {
            "drags lost": len(_untaught(run, ledger) - _in_doubt(run, ledger)),
            "commands lost": run.commands - len(ledger.preferences.votes),
            "forwards lost": len(unsent),
            "work left undone": len(work),
        }
    with read_only(site.dee.user.ledger_path) as ledger:
        moved = sum(example.origin == Origin.BULK for example in ledger.messages.examples())
        return missing | {"bulk moves lost": len(ledger.messages.with_text()) - moved}
