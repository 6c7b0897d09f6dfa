"""Create and delete the folders that are queued in the journal. Call outside any transaction.

If a folder cannot be created, its mail stays in INBOX. One that holds mail is never deleted. After
a crash, the next run does what is still queued.
"""

import logging
from collections.abc import Callable

from mailsort.learn.examples import INBOX
from mailsort.state.ledger.folder_acts import FolderAct
from mailsort.state.ledger.journal import Act
from mailsort.sync import moves
from mailsort.sync.account import Account
from mailsort.verdict import Verdict

log = logging.getLogger(__name__)

Sync = Callable[[Account], object]


def make_owed(account: Account, sync: Sync) -> None:
    """Each folder's moves are owed in the transaction that settles it."""
    ledger = account.ledger
    acts = [act for act in ledger.folder_acts.owed() if act.kind != "delete"]
    if not acts:
        return
    refs = [_make(account, act) for act in acts]
    sync(account)
    ids = {folder.ref: folder.id for folder in ledger.folders.destinations()}
    with ledger.transaction():
        for act, ref in zip(acts, refs, strict=True):
            if ref is None or ref not in ids:
                ledger.folder_acts.settle(act, "refused", "the server did not make that folder")
                continue
            why = Verdict("suggested", "", "file", act.name, ids[ref], act.name, confidence=1.0)
            move = Act("suggest", "", account.now, INBOX, ids[ref], entry=act.entry, verdict=why)
            for identity in act.mail:
                moves.owe(ledger, move._replace(identity=identity))
            ledger.folder_acts.settle(act._replace(folder=ids[ref]), "done")


def delete_owed(account: Account, sync: Sync) -> None:
    """Call once their mail has been moved out."""
    ledger = account.ledger
    acts = [act for act in ledger.folder_acts.owed() if act.kind == "delete"]
    if not acts:
        return
    refs = {known.folder.id: known.folder.ref for known in ledger.folders.known()}
    owners = {folder.ref: folder.id for folder in ledger.folders.present()}
    for act in sorted(acts, key=lambda act: act.name, reverse=True):  # subfolders first
        # Of one that has gone, a crash may have left a subscription. But its place may be taken.
        if owners.get(refs[act.folder], act.folder) == act.folder:
            _try(account, account.mailbox.delete_if_empty, refs[act.folder])
    sync(account)
    left = {folder.id for folder in ledger.folders.present()}
    with ledger.transaction():
        for act in acts:
            if act.folder not in left:
                ledger.folder_acts.settle(act, "done")
            elif ledger.folders.identities(act.folder):
                ledger.folder_acts.settle(act, "refused", "it holds other mail")
            else:
                ledger.folder_acts.settle(act, "refused", "it could not be deleted")


def _make(account: Account, act: FolderAct) -> str | None:
    if act.kind == "use":
        return next((f.ref for f in account.ledger.folders.present() if f.id == act.folder), None)
    ref = _try(account, account.mailbox.create, act.name)
    if ref and account.mailbox.has(ref):
        _try(account, account.mailbox.subscribe, ref)
    return ref


def _try(account: Account, work: Callable[[str], str | None], folder: str) -> str | None:
    try:
        return work(folder)
    except (ConnectionError, TimeoutError):
        raise  # it stays owed
    except OSError as error:
        log.warning("%s: folder %r: %s", account.user.address, folder, error)
        return None
