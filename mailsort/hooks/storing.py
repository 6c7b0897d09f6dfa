"""Store a message where its verdict says, for the hooks that deliver: LMTP, SMTP and the pipe.

If that folder cannot take it, it goes to INBOX. If INBOX cannot, OSError is raised, and the hook
answers with a temporary failure.
"""

import logging
import os
import socket
from collections.abc import Iterator
from email.utils import formatdate
from typing import IO

from mailsort import limits
from mailsort.mail import wire
from mailsort.mailbox.maildir import delivery, places
from mailsort.state.users import User
from mailsort.verdict import Envelope, Placement

log = logging.getLogger(__name__)

_CHUNK_BYTES = 2**20


class Incoming:
    """A message of any size. Only the part that is ever parsed is held in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        file.seek(0)
        self.head = file.read(limits.READ_BYTES) + file.readline(limits.HEADER_BYTES)

    def with_trace(self, fields: list[tuple[str, str]]) -> Iterator[bytes]:
        yield wire.with_trace(wire.without_mbox_line(self.head), fields)
        self._file.seek(len(self.head), os.SEEK_SET)
        while chunk := self._file.read(_CHUNK_BYTES):
            yield chunk


def store(user: User, message: Incoming, envelope: Envelope, placement: Placement) -> None:
    if placement.step == "drop":
        return
    if placement.path:
        folder = places.path(user, placement.path)
        try:
            if placement.step == "trash":
                delivery.make_trash(user.maildir, folder)
            chunks = message.with_trace(_trace(user, envelope, placement.verdict.folder))
            delivery.store(user.maildir, folder, chunks, read=placement.step == "trash")
            return
        except OSError as error:
            log.error("%s: trying INBOX of %s: %s", envelope.queue_id, user.address, error)
    delivery.store_in_inbox(user, message.with_trace(_trace(user, envelope, "INBOX")))


def _trace(user: User, envelope: Envelope, folder: str) -> list[tuple[str, str]]:
    """RFC 5321 §4.4. No other recipient is named."""
    received = f"by {socket.gethostname()} (mailsort {envelope.hook}) for <{user.address}>"
    fields = [] if envelope.sender is None else [("Return-Path", f"<{envelope.sender}>")]
    return [
        *fields,
        ("Received", f"{received}; {formatdate()}"),
        (wire.FOLDER_HEADER, wire.header_text(folder)),
    ]
