"""Bring a ledger up to date with the Maildir, in one transaction.

If it fails or is killed, the ledger is as it was, and the next one finds the same changes.
"""

import logging
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mailsort import forwarding
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.mail import mime, wire
from mailsort.mailbox.maildir import places
from mailsort.mailbox.maildir import reading as maildir
from mailsort.mailbox.roles import Roles
from mailsort.state import spool
from mailsort.state.ledger import Ledger
from mailsort.state.users import User
from mailsort.sync import noise
from mailsort.sync.drags import Drags
from mailsort.sync.folders import track
from mailsort.sync.scan import Progress, scan
from mailsort.verdict import Verdict, VerdictRecord

log = logging.getLogger(__name__)

KEEP_SECONDS = 90 * 86400
_RIPEN_SECONDS = 3600  # weak examples come in batches, since each batch costs a fit
_TRIES = 3
_TRASH_SECONDS = 3600


def sync(ledger: Ledger, config: Config, user: User, now: float, progress: Progress = iter) -> None:
    for _ in range(_TRIES):
        try:
            with ledger.transaction():
                recorded = _sync(ledger, config, user, now, progress)
        except FileNotFoundError:  # a folder was renamed or deleted under the scan
            continue
        if not ledger.db.in_transaction:  # otherwise they may be needed again
            forwarding.release(ledger, user)
            for path in recorded:
                path.unlink()
        return
    raise Problem(f"{user.maildir} is missing, or keeps changing. What was learned is kept.")


def _sync(ledger: Ledger, config: Config, user: User, now: float, progress: Progress) -> list[Path]:
    first_start = not ledger.folders.known()
    if noise.drop(ledger):
        first_start = True
    folders = track(ledger, user, Roles(config.folders, config.server), now)
    changed = scan(ledger, user, folders, now, progress)
    # After the listing: a verdict is recorded before its message is stored, so none is missed.
    recorded = spool.verdicts(user).waiting()
    for path in recorded:
        try:
            ledger.decisions.add(
                path.name, msgspec.json.decode(path.read_bytes(), type=VerdictRecord)
            )
        except msgspec.DecodeError:
            log.warning("%s: dropped a verdict that a crash cut short", user.address)
    drags = Drags(ledger, [known.folder for known in folders], user.address, now, first_start)
    ids = {known.folder.name: known.folder.id for known in folders}
    all_mail = {known.folder.id for known in folders if known.folder.kind == "all"}
    for identity, arrivals in sorted(changed.items()):
        placed = [arrival for arrival in arrivals if arrival.folder not in all_mail]
        new = ledger.messages.new_deliveries(identity, {a.delivery for a in placed})
        delivered = [arrival for arrival in placed if arrival.delivery in new]
        verdict = _followed(ledger, identity, {arrival.sorted_to for arrival in delivered})
        if verdict and verdict.action == "forward":
            forwarding.queue(ledger, config, user, delivered[0].path, verdict.forward_to, now)
        if verdict:  # it may have been given from a ledger that numbered the folders otherwise
            verdict = replace(verdict, folder_id=ids.get(verdict.folder, verdict.folder_id))
        drags.see(identity, arrivals, delivered, verdict)
    _forward_from_trash(ledger, config, user, now)
    drags.finish()
    if abs(now - ledger.meta.get("ripened", 0.0)) >= _RIPEN_SECONDS:
        drags.ripen()
        ledger.tidy(now - KEEP_SECONDS)
        ledger.meta.set("ripened", now)
    return recorded


def _followed(ledger: Ledger, identity: str, stamped: set[str]) -> Verdict | None:
    """The verdict on a message that has just been delivered, if delivery obeyed it.

    The header is added only when it did. Without it, the user's own Sieve rule won or the verdict
    came too late, and where the message lies is no correction.
    """
    decisions = ledger.decisions.about(identity) if stamped else []
    waiting = [decision.verdict for decision, state in decisions if state != "followed"]
    verdict = next((verdict for verdict in waiting if verdict.folder.strip() in stamped), None)
    if waiting:
        ledger.decisions.settle(identity, "followed" if verdict else "overruled")
    return verdict


def _forward_from_trash(ledger: Ledger, config: Config, user: User, now: float) -> None:
    """No delivery is seen in these folders, but a user may put mail there before its forward."""
    owed = [d for d in ledger.decisions.unseen(now - _TRASH_SECONDS) if d.verdict.forward_to]
    if not owed:
        return
    identities, earliest = {decision.identity for decision in owed}, owed[-1].time - 1
    trashes = [f.path for f in ledger.folders.present() if f.kind in ("trash", "expunged", "all")]
    entries = [e for t in trashes for e in maildir.entries(places.path(user, t))]
    for entry in entries:
        with suppress(OSError):
            if entry.path.stat().st_ctime < earliest:
                continue
            raw = maildir.read(entry.path)
            if (identity := wire.identity(raw)) not in identities:
                continue
            if verdict := _followed(ledger, identity, {mime.sorted_to(raw)}):
                forwarding.queue(ledger, config, user, entry.path, verdict.forward_to, now)
