"""Record whether delivery obeyed each verdict, and queue the forwards of delivered mail.

The hooks leave verdicts, and whole messages to forward, as files. Each file is removed only after
the ledger has recorded it, so a crash repeats work and loses none.
"""

import logging
from collections.abc import Collection
from tempfile import TemporaryFile

import msgspec

from mailsort import forwarding, limits
from mailsort.mail import wire
from mailsort.state import spool
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.verdicts import Recorded
from mailsort.sync.account import Account
from mailsort.sync.folders import Match
from mailsort.verdict import VerdictRecord

log = logging.getLogger(__name__)

_AHEAD_SECONDS = 3600  # a verdict from later than this was given by a clock that ran ahead


def collect(account: Account) -> None:
    """Call after listing the mailbox. A verdict is recorded before its mail is stored, so none is
    missed then."""
    ledger, user = account.ledger, account.user
    handed, recorded = spool.handed(user).waiting(), spool.verdicts(user).waiting()
    with ledger.transaction():
        for path in recorded:
            try:
                record = msgspec.json.decode(path.read_bytes(), type=VerdictRecord)
                if record.time > account.now + _AHEAD_SECONDS:
                    record = msgspec.structs.replace(record, time=account.now)
                ledger.verdicts.add(path.name, record)
            except msgspec.DecodeError:
                log.warning("%s: dropped a verdict that a crash cut short", user.address)
    for path in recorded:
        path.unlink()
    for path in handed:
        with path.open("rb") as file:
            head = file.read(limits.READ_BYTES)
            records = ledger.verdicts.about(wire.identity(head))
            found = next((r for r in records if r.record.verdict.action != "file"), None)
            if found and found.record.verdict.action == "forward":
                forwarding.owe(ledger, account.config, user, found.record, file, account.now)
        if found:
            is_dropped = found.record.verdict.action == "discard"  # so no copy will ever be seen
            ledger.verdicts.settle(found, "obeyed", seen=found.seen or is_dropped)
        path.unlink()


def obeyed(ledger: Ledger, identity: str, sorted_to: Collection[str]) -> Recorded | None:
    """The verdict that a message has just been delivered under, if delivery obeyed it.

    The header is added only when it did. Without it, a Sieve rule won or the verdict came too late,
    and where the message lies is no correction.
    """
    for found in ledger.verdicts.about(identity):
        if not found.seen and found.record.verdict.folder.strip() in sorted_to:
            return found
    return None


def owe_unhanded_forwards(account: Account, matches: list[Match]) -> None:
    """Where no hook could hand the message over, it is forwarded from the stored copy."""
    ledger = account.ledger
    wanted = ledger.verdicts.awaited_forwards()
    for match in matches if wanted else ():
        for ref, examined in match.scanned.examined.items():
            identity = match.scanned.identities[ref] or ""
            found = obeyed(ledger, identity, [examined.sorted_to]) if identity in wanted else None
            if not found or not found.record.verdict.forward_to or found.outcome == "obeyed":
                continue
            with TemporaryFile(dir=account.user.state) as file:
                record, now = found.record, account.now
                if not (failure := account.mailbox.download(match.scanned.listed.ref, ref, file)):
                    forwarding.owe(ledger, account.config, account.user, record, file, now)
                elif failure.is_lasting:
                    forwarding.refuse(ledger, record, "its copy cannot be read", now)
                else:
                    raise FileNotFoundError(failure.why or "a message has just been moved")
