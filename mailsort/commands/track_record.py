"""Count how often a user corrected mailsort's sorting, going by where their mail is now."""

from collections import Counter
from collections.abc import Iterator

from mailsort.commands.outcomes import Named, TrackRecord, Trial
from mailsort.learn.examples import INBOX
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.messages import KnownMessage
from mailsort.verdict import VerdictRecord

_DOUBTFUL_SHOWN = 5


def since(ledger: Ledger, time: float) -> TrackRecord:
    plain = {known.folder.id for known in ledger.folders.known() if known.folder.kind == "plain"}
    moved = dragged_back = drags_needed = 0
    for record, message in _obeyed(ledger, time):
        folder = record.verdict.folder_id
        moved += folder != INBOX
        if message and message.placed and folder not in message.home:
            dragged_back += folder != INBOX
            drags_needed += folder == INBOX and bool(message.home & plain)  # and not spam
    return TrackRecord(len(ledger.verdicts.since(time)), moved, dragged_back, drags_needed)


def of_trial(ledger: Ledger, time: float = 0) -> Trial | None:
    """None if no mail has come in a trial since then."""
    folders = {known.folder.id: known.folder for known in ledger.folders.known()}
    tried = [(r, m) for r, m in _obeyed(ledger, time) if m and r.verdict.basis == "trial"]
    if not tried:
        return None
    counts = Counter[str]()
    doubtful: dict[tuple[str, str, str], Named] = {}  # the newest of each sender and fate
    for record, message in tried:
        verdict, put_in = record.verdict, message.home - {INBOX}
        if verdict.would_id == INBOX:
            counts["missed"] += any(folders[folder].kind == "plain" for folder in put_in)
            continue
        if verdict.would_id in put_in:
            counts["there"] += 1
        elif message.deleted is not None and not put_in:
            counts["deleted"] += 1
        else:
            counts["elsewhere" if put_in else "left"] += 1
            named = Named(record.time, record.identity, record.subject, record.sender)
            lies_in = folders[min(put_in, default=INBOX)].name
            doubtful.setdefault((record.sender, verdict.best, lies_in), named)
    shown = [(named, best, lies_in) for (_, best, lies_in), named in doubtful.items()]
    shown.sort(key=lambda one: one[2] == "INBOX")
    return Trial(
        since=tried[-1][0].time,
        seen=len(tried),
        there=counts["there"],
        elsewhere=counts["elsewhere"],
        left=counts["left"],
        deleted=counts["deleted"],
        missed=counts["missed"],
        doubtful=shown[:_DOUBTFUL_SHOWN],
    )


def _obeyed(ledger: Ledger, time: float) -> Iterator[tuple[VerdictRecord, KnownMessage | None]]:
    """Newest first. Mail that a Sieve rule filed says nothing about mailsort. A discard that was
    dropped at delivery is no known message."""
    messages = {message.identity: message for message in ledger.messages.with_verdicts()}
    for found in ledger.verdicts.since(time):
        if found.outcome == "obeyed":
            yield found.record, messages.get(found.record.identity)
