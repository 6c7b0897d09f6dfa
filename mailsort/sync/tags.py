"""Set IMAP keywords so that two daemons on one account do not both sort a message.

One may run on a laptop and one on a server. The keywords also keep each from taking the other's
moves for the user's. They go with a message when the user drags it. Mail clients do not show them.
"""

import time
from collections.abc import Collection, Sequence

from mailsort.mailbox.protocol import INBOX_REF, Mailbox

RIVAL = (
    "another mailsort sorts this mailbox too. Each message is sorted by the one that sees it first,"
    " and each has its own rules and address for commands. Stop one of them"
)
MOVED = "$MailsortMoved"  # it comes with a move by mailsort, and goes with that move's undo
_CLAIM = "$MailsortSeen"  # and the name of the installation that gives the verdict
_WAIT_SECONDS, _WAITS = 0.1, 30


def is_moved(keywords: Collection[str]) -> bool:
    return MOVED.lower() in keywords


def claimants(keywords: Collection[str]) -> set[str]:
    prefix = _CLAIM.lower()
    return {keyword.removeprefix(prefix) for keyword in keywords if keyword.startswith(prefix)}


def claim(mailbox: Mailbox, refs: Sequence[str], name: str) -> dict[str, bool]:
    """Returns, for each copy that is still in INBOX, whether no other daemon will sort it.

    Each daemon sets its keyword and then reads the others', so two cannot both see only their own.
    Where both see both, the later name gives way, and the earlier waits for that.
    """
    mailbox.tag(INBOX_REF, refs, _CLAIM + name, is_set=True)
    won: dict[str, bool] = {}
    for _ in range(_WAITS):
        rivals = {c.ref: claimants(c.keywords) - {name} for c in mailbox.current(INBOX_REF, refs)}
        won |= {ref: not others for ref, others in rivals.items()}
        if lost := [ref for ref, others in rivals.items() if others and min(others) < name]:
            mailbox.tag(INBOX_REF, lost, _CLAIM + name, is_set=False)
        if not (refs := [ref for ref in rivals if not won[ref] and ref not in lost]):
            break
        time.sleep(_WAIT_SECONDS)
    return won
