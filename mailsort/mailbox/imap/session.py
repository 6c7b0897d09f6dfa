"""A connection that is made when it is needed, and made again after it has failed."""

from collections.abc import Iterable, Iterator

from mailsort.mailbox.imap.connection import Connection
from mailsort.mailbox.imap.listing import mailbox_of
from mailsort.mailbox.imap.login import Login
from mailsort.mailbox.protocol import Declined

_BATCH = 200  # UIDs in a command (RFC 7162 §4 advises lines under 8,192 bytes)


class Session:
    """A folder's mark is its UIDVALIDITY, and a copy's reference is that mark with its UID. So once
    the UIDVALIDITY changes, an old reference names nothing."""

    def __init__(self, login: Login) -> None:
        self.login = login
        self._connection: Connection | None = None

    def connection(self) -> Connection:
        if not (self._connection and self._connection.is_open):
            self._connection = Connection(self.login)
        return self._connection

    def mark(self, validity: str) -> str:
        return f"{self.login.fingerprint}-{validity}"

    def enter(self, folder: str) -> str:
        """Select it for reading. Returns its mark."""
        connection, mailbox = self.connection(), mailbox_of(folder)
        try:
            return self.mark(connection.keep_selected(mailbox))
        except Declined as error:
            if not folder or any(one.mailbox == mailbox for one in connection.mailboxes()[0]):
                raise
            raise FileNotFoundError(f"a folder has just been renamed or deleted: {error}") from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()


def ref_of(mark: str, uid: int) -> str:
    return f"{mark}:{uid}"


def uids_of(mark: str, refs: Iterable[str]) -> list[int]:
    """Of those references that still hold."""
    parts = (ref.rpartition(":") for ref in refs)
    return [int(uid) for its_mark, _, uid in parts if its_mark == mark]


def batches(uids: list[int]) -> Iterator[list[int]]:
    return (uids[start : start + _BATCH] for start in range(0, len(uids), _BATCH))
