"""Find the IMAP folders that other people can read.

NAMESPACE is not enough for this, since a shared namespace may be hidden.
"""

import secrets
from collections.abc import Collection

from mailsort.mailbox.imap.connection import Connection
from mailsort.mailbox.protocol import Declined, Unavailable


def shared(
    connection: Connection, mailboxes: Collection[str], separator: str, own: str
) -> set[str]:
    """`own` is the prefix of the user's namespace."""
    parents = {
        mailbox[: index + 1]
        for mailbox in mailboxes
        for index, letter in enumerate(mailbox)
        if letter == separator and index >= len(own)
    }
    foreign: tuple[str, ...] = ()
    for parent in sorted(parents):
        if not parent.startswith(foreign) and _is_another_namespace(connection, parent, own):
            foreign += (parent,)
    found = {mailbox for mailbox in mailboxes if (mailbox + separator).startswith(foreign)}
    return (found | with_more_readers(connection, set(mailboxes) - found)) - {"INBOX"}


def with_more_readers(connection: Connection, mailboxes: Collection[str]) -> set[str]:
    """Whoever can read INBOX sees the mail in any case."""
    if not (mailboxes and connection.offers("ACL")):
        return set()
    of_inbox = _readers(connection, "INBOX")
    if of_inbox is None:  # the user may read no rights at all
        return set()
    readers = {mailbox: _readers(connection, mailbox) for mailbox in mailboxes}
    return {mailbox for mailbox, who in readers.items() if who is None or who - of_inbox}


def _readers(connection: Connection, mailbox: str) -> set[str] | None:
    """None where the user does not administer it."""
    try:
        return connection.readers(mailbox)
    except (Declined, Unavailable):
        return None


def _is_another_namespace(connection: Connection, parent: str, own: str) -> bool:
    """Dovecot renames nothing out of a public or shared namespace, and says so before it looks for
    the folder. These folders do not exist, so nothing changes."""
    return _cannot_rename(connection, parent, own) and not _cannot_rename(connection, own, own)


def _cannot_rename(connection: Connection, source: str, target: str) -> bool:
    old, new = (f"{prefix}mailsort-{secrets.token_hex(6)}" for prefix in (source, target))
    try:
        connection.rename(old, new)
    except (Declined, Unavailable) as refusal:
        return "[CANNOT]" in str(refusal).upper()  # RFC 5530 §3
    return False
