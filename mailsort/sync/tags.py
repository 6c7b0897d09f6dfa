"""Set IMAP keywords so that two daemons on one account do not both sort or move a message.

One may run on a laptop and one on a server. The keywords also keep each from taking the other's
moves for the user's. They go with a message when the user drags it. Mail clients do not show them.
"""

import time
from collections.abc import Collection, Sequence

from mailsort.mailbox.protocol import Mailbox

RIVAL = (
    "another mailsort sorts this mailbox too. Each message is sorted by the one that sees it first,"
    " and each has its own rules and address for commands. Stop one of them"
)
# Each keyword is one of these, and the name of the installation that set it.
SEEN = "$MailsortSeen"  # it gives the verdict
MOVED = "$MailsortMoved"  # it moves the message; the undo of that move clears the keyword
_WAIT_SECONDS, _WAITS = 0.1, 30


def claimants(work: str, keywords: Collection[str]) -> frozenset[str]:
    """The names of those that have claimed this work, which is SEEN or MOVED."""
    prefix = work.lower()
    return frozenset(one.removeprefix(prefix) for one in keywords if one.startswith(prefix))


def claim(
    mailbox: Mailbox, folder: str, refs: Sequence[str], work: str, name: str
) -> dict[str, bool]:
    """Returns, for each copy that is still in the folder, whether no other daemon will do the work.

    Each daemon sets its keyword and then reads the others', so two cannot both see only their own.
    Where both see both, the later name gives way, and the earlier waits for that.
    """
    mailbox.tag(folder, refs, work + name, is_set=True)
    won: dict[str, bool] = {}
    for _ in range(_WAITS):
        copies = mailbox.current(folder, refs)
        rivals = {copy.ref: claimants(work, copy.keywords) - {name} for copy in copies}
        won |= {ref: not others for ref, others in rivals.items()}
        if lost := [ref for ref, others in rivals.items() if others and min(others) < name]:
            mailbox.tag(folder, lost, work + name, is_set=False)
        if not (refs := [ref for ref in rivals if not won[ref] and ref not in lost]):
            break
        time.sleep(_WAIT_SECONDS)
    return won
