"""Find the folders that hold a message, and the corrections that a reply can offer for it."""

import re

from mailsort.commands.context import Context
from mailsort.commands.outcomes import Fixes, Named
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.mail.keyword import Keyword, keyword
from mailsort.state.ledger import Ledger
from mailsort.verdict import Verdict

ADDRESS = re.compile(r"[\w.+=%'-]{1,64}@[\w-]+(?:\.[\w-]+)+")

_ONLY_VIEWS = ("all", "copies", "sent", "expunged")  # they hold a copy beside the one that counts
_FOLDERS_OFFERED = 2


def places(ledger: Ledger, identity: str) -> list[Folder]:
    holding = {holder.folder for holder in ledger.folders.holding(identity)}
    return [f for f in ledger.folders.present() if f.id in holding and f.kind not in _ONLY_VIEWS]


def can_move(lies_in: list[Folder]) -> bool:
    return len(lies_in) == 1 and lies_in[0].kind in (*DESTINATIONS, "trash", "archive")


def from_sender(address: str) -> Keyword | None:
    """The keyword for a message's sender, if a rule can name them."""
    found = keyword(f"from:{address}")
    return found if ADDRESS.fullmatch(address) and ADDRESS.fullmatch(found.text) else None


def of(context: Context, message: Named, verdict: Verdict) -> Fixes:
    ledger = context.ledger
    lies_in = places(ledger, message.identity)
    here = [folder.name for folder in lies_in]
    others = {folder.name for folder in ledger.folders.destinations()} - {*here}
    sender = from_sender(message.sender)
    if context.account.on_trial and here == ["INBOX"] and verdict.would_id > INBOX:
        return Fixes(message.identity, here, here, True, sender)  # it only needs to be told
    wanted = ["INBOX", *verdict.guesses]
    folders = [name for name in dict.fromkeys(wanted) if name in others][:_FOLDERS_OFFERED]
    moves = can_move(lies_in) and not context.account.on_trial
    return Fixes(message.identity, here, folders, moves, sender)
