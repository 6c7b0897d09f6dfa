"""Encode where a message goes as one line for the scripts in sieve/, with // between the fields.

The line has two spellings of the mailbox, for Sieve to try in turn. They differ only where the
server's separator is not known. The sorter keeps mail in INBOX if its mailbox's name would break
this line.
"""

from mailsort.state.accounts import User
from mailsort.verdict import Placement


def stamp(user: User, placement: Placement) -> str:
    if placement.is_untouched:
        return ""
    step = "forward" if placement.verdict.action == "forward" else placement.step
    names = placement.server_names
    return "//".join([user.address, step, names[0], names[-1], placement.verdict.folder]) + "//"
