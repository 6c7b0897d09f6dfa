"""Store a message where its verdict says, for the hooks that deliver: LMTP, SMTP and the pipe.

If that folder cannot take it, it goes to INBOX. If INBOX cannot, OSError is raised, and the hook
answers with a temporary failure.
"""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import closing
from email.utils import formatdate
from typing import IO

from mailsort import limits
from mailsort import mailbox as mailboxes
from mailsort.config import Config
from mailsort.mail import wire
from mailsort.mailbox.protocol import INBOX_REF, Mailbox
from mailsort.state import files, spool
from mailsort.state.accounts import User
from mailsort.verdict import Envelope, Placement

log = logging.getLogger(__name__)


class Incoming:
    """A message of any size. Only the part that is ever parsed is held in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        file.seek(0)
        self.head = file.read(limits.READ_BYTES) + file.readline(limits.HEADER_BYTES)

    def with_trace(self, fields: list[tuple[str, str]]) -> Iterator[bytes]:
        yield wire.with_trace(wire.without_mbox_line(self.head), fields)
        self._file.seek(len(self.head), os.SEEK_SET)
        yield from files.chunks(self._file)


def store(
    config: Config, user: User, message: Incoming, envelope: Envelope, placement: Placement
) -> None:
    trace = _trace(user, envelope, "" if placement.is_untouched else placement.verdict.folder)
    with closing(mailboxes.of(config, user)) as mailbox:
        try:
            _obey(mailbox, message.with_trace(trace), placement)
        except OSError as error:
            if placement.ref == INBOX_REF:
                raise
            log.error("%s: trying INBOX of %s: %s", envelope.queue_id, user.address, error)
            mailbox.append(INBOX_REF, message.with_trace(_trace(user, envelope, "INBOX")))
            return
    if placement.is_handed_over:
        try:
            spool.handed(user).put(message.with_trace(trace))
        except OSError as error:  # the next sync forwards the stored copy
            log.error(
                "%s: the message cannot be kept for its forward: %s", envelope.queue_id, error
            )


def _obey(mailbox: Mailbox, chunks: Iterator[bytes], placement: Placement) -> None:
    if placement.step == "trash":
        mailbox.append(mailbox.create(placement.folder), chunks, read=True)
    elif placement.step == "file":
        mailbox.append(placement.ref, chunks)


def _trace(user: User, envelope: Envelope, folder: str) -> list[tuple[str, str]]:
    """RFC 5321 §4.4. No other recipient is named. The id tells one delivery from the next."""
    by = f"by {socket.gethostname()} (mailsort {envelope.hook}) id {secrets.token_hex(6)}"
    to = envelope.recipient if "@" in envelope.recipient else user.address
    fields = [] if envelope.sender is None else [("Return-Path", f"<{envelope.sender}>")]
    fields.append(("Received", f"{by} for <{to}>; {formatdate()}"))
    return [*fields, (wire.FOLDER_HEADER, wire.header_text(folder))] if folder else fields
