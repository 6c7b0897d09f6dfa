"""Delete a folder that holds no mail.

DELETE takes a folder's mail with it (RFC 3501 §6.3.4). So the folder first gets a name under which
nobody files anything, and is looked into again. If mail has come, it gets its own name back.
"""

from contextlib import suppress

from mailsort.mailbox.imap.connection import Connection
from mailsort.mailbox.protocol import Declined

_ASIDE = "-undone"


def if_empty(connection: Connection, mailbox: str) -> None:
    """It may have been renamed already, by a call that was cut short."""
    connection.unselect()
    name = mailbox.removesuffix(_ASIDE)
    aside = name + _ASIDE
    if mailbox == name:
        if not _is_empty(connection, name):
            return
        connection.rename(name, aside)
    if not _is_empty(connection, aside):
        connection.rename(aside, name)
        return
    for one in (name, aside):  # some servers take a subscription along
        with suppress(Declined):
            connection.unsubscribe(one)
    connection.delete(aside)


def _is_empty(connection: Connection, mailbox: str) -> bool:
    for entry in connection.mailboxes()[0]:
        if entry.separator and entry.mailbox.startswith(mailbox + entry.separator):
            return False
    return connection.status(mailbox).get("MESSAGES") == "0"
