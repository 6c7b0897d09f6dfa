"""A placement as one line for the scripts in sieve/, which take it apart at each //.

It has two spellings of the mailbox, for Sieve to try in turn. They differ only where the server's
separator is not known. The sorter keeps mail in INBOX if its mailbox would not fit in this line.
"""

from mailsort.mailbox.maildir import places
from mailsort.state.users import User
from mailsort.verdict import Placement


def stamp(user: User, placement: Placement) -> str:
    mailboxes = places.mailboxes(user, placement.path)
    fields = [user.address, placement.step, mailboxes[0], mailboxes[-1], placement.verdict.folder]
    return "//".join(fields) + "//"
