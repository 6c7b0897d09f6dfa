"""Bring a ledger up to date with the Maildir, in one transaction.

If it fails or is killed, the ledger is as it was, and the next one finds the same changes.
"""

import logging
from pathlib import Path

import msgspec

from mailsort import forwarding
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.feedback.drags import Drags
from mailsort.feedback.scan import Arrival, Progress, scan
from mailsort.feedback.tracking import track
from mailsort.store import spool
from mailsort.store.folder_names import special_names
from mailsort.store.ledger import Ledger
from mailsort.store.users import User
from mailsort.verdict import Decision, Verdict

log = logging.getLogger(__name__)

KEEP_SECONDS = 90 * 86400
_RIPEN_SECONDS = 3600  # weak examples come in batches, since each batch costs a fit
_TRIES = 3


def reconcile(
    ledger: Ledger, config: Config, user: User, now: float, progress: Progress = iter
) -> None:
    for _ in range(_TRIES):
        try:
            with ledger.transaction():
                recorded = _reconcile(ledger, config, user, now, progress)
        except FileNotFoundError:  # a folder was renamed or deleted under the scan
            continue
        if not ledger.db.in_transaction:  # otherwise they may be needed again
            for path in recorded:
                path.unlink()
        return
    raise Problem(f"{user.maildir} is missing, or keeps changing. What was learned is kept.")


def _reconcile(
    ledger: Ledger, config: Config, user: User, now: float, progress: Progress
) -> list[Path]:
    first_start = not ledger.folders.known()
    folders = track(ledger, user.maildir, special_names(config.folders), now)
    changed = scan(ledger, user.maildir, folders, now, progress)
    # After the listing: a verdict is recorded before its message is stored, so none is missed.
    recorded = spool.verdicts(user).waiting()
    for path in recorded:
        try:
            ledger.decisions.add(path.name, msgspec.json.decode(path.read_bytes(), type=Decision))
        except msgspec.DecodeError:
            log.warning("%s: dropped a verdict that a crash cut short", user.address)
    drags = Drags(ledger, [known.folder for known in folders], now, first_start)
    for identity, arrivals in sorted(changed.items()):
        verdict = _followed(ledger, identity, arrivals) if arrivals else None
        if verdict and verdict.action == "forward":
            forwarding.queue(ledger, config, user, arrivals[0].path, verdict.forward_to, now)
        drags.see(identity, arrivals, verdict)
    drags.finish()
    if abs(now - ledger.meta.get("ripened", 0.0)) >= _RIPEN_SECONDS:
        drags.ripen()
        ledger.tidy(now - KEEP_SECONDS)
        ledger.meta.set("ripened", now)
    return recorded


def _followed(ledger: Ledger, identity: str, arrivals: list[Arrival]) -> Verdict | None:
    """The verdict on a message that has just been delivered, if delivery obeyed it.

    The header is added only when it did. Without it, the user's own Sieve rule won or the verdict
    came too late, and where the message lies is no correction.
    """
    waiting = [d.verdict for d, state in ledger.decisions.about(identity) if state == "made"]
    stamped = {arrival.sorted_to for arrival in arrivals}
    verdict = next((verdict for verdict in waiting if verdict.folder.strip() in stamped), None)
    if waiting:
        ledger.decisions.settle(identity, "followed" if verdict else "overruled")
    return verdict
