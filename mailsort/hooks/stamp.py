"""A placement as one line for the scripts in sieve/, which take it apart at each //.

Sieve cannot replace characters, so the mailbox is spelt with both of the usual separators.
"""

from mailsort.store.users import User
from mailsort.verdict import Placement


def stamp(user: User, placement: Placement) -> str:
    mailbox, folder = placement.mailbox, placement.verdict.folder
    return "//".join([user.address, placement.step, mailbox, mailbox.replace("/", "."), folder, ""])
