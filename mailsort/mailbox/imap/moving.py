"""Move mail with MOVE, or with COPY and UID EXPUNGE. If the server has neither, nothing is moved.

An original is deleted only after the server has confirmed the copy. If the connection ends in
between, the next sync finds both copies of a journalled move, and removes the original. A sync
cannot see an original that is already flagged as deleted, so a file in the user's state records it
until it is expunged.
"""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from mailsort.mailbox.imap.connection import Connection
from mailsort.mailbox.imap.listing import mailbox_of
from mailsort.mailbox.imap.session import Session, batches, ref_of, uids_of
from mailsort.mailbox.protocol import Declined
from mailsort.state import files

log = logging.getLogger(__name__)

_ABOUT_THE_TARGET = re.compile(r"\[(TRYCREATE|OVERQUOTA|NOPERM)\]")


def is_possible(connection: Connection) -> bool:
    return connection.offers("MOVE") or connection.offers("UIDPLUS")


def move(session: Session, source: str, target: str, refs: Sequence[str]) -> dict[str, str]:
    """Returns the new reference of each that has moved, where the server tells it."""
    connection, moved = session.connection(), dict[str, str]()
    try:
        if not is_possible(connection):
            raise Declined("the server has neither MOVE nor UIDPLUS")
        mark = session.mark(connection.keep_selected(mailbox_of(source), to_change=True))
        for uids in batches(uids_of(mark, refs)):
            moved |= _transfer(session, source, mark, target, uids)
    except Declined as error:
        log.warning("%s: mail stays where it is: %s", session.login.name, error)
    return moved


def _transfer(
    session: Session, source: str, mark: str, target: str, uids: list[int]
) -> dict[str, str]:
    """A message that the server will not move holds up no other."""
    verb = "MOVE" if session.connection().offers("MOVE") else "COPY"
    try:
        validity, new_uids = session.connection().transfer(verb, uids, mailbox_of(target))
    except Declined as error:
        if len(uids) == 1 or _ABOUT_THE_TARGET.search(str(error)):
            log.warning("%s: mail stays where it is: %s", session.login.name, error)
            return {}
        half = len(uids) // 2
        first = _transfer(session, source, mark, target, uids[:half])
        return first | _transfer(session, source, mark, target, uids[half:])
    if verb == "COPY":
        _delete(session, source, mark, [u for u in uids if u in new_uids or not new_uids])
    return {ref_of(mark, old): ref_of(session.mark(validity), new) for old, new in new_uids.items()}


def remove(session: Session, folder: str, refs: Sequence[str]) -> None:
    connection = session.connection()
    try:
        if not connection.offers("UIDPLUS"):
            raise Declined("the server has no UIDPLUS")
        mark = session.mark(connection.select(mailbox_of(folder), to_change=True))
        for uids in batches(uids_of(mark, refs)):
            _delete(session, folder, mark, uids)
    except Declined as error:
        log.warning("%s: a copy that is not needed stays: %s", session.login.name, error)


def finish(session: Session, marks: dict[str, str]) -> None:
    """Expunge the originals that an earlier connection had only flagged. `marks` is by folder."""
    note = _note(session)
    if not (note and note.exists()):
        return
    folder, refs = msgspec.json.decode(note.read_bytes(), type=tuple[str, list[str]])
    if folder not in marks:  # it may have been renamed
        alike = [other for other, mark in marks.items() if uids_of(mark, refs)]
        folder = alike[0] if len(alike) == 1 else folder
    connection = session.connection()
    with suppress(Declined):
        mark = session.mark(connection.select(mailbox_of(folder), to_change=True))
        if uids := uids_of(mark, refs):
            connection.expunge(uids)
    note.unlink(missing_ok=True)


def _delete(session: Session, folder: str, mark: str, uids: list[int]) -> None:
    connection, note = session.connection(), _note(session)
    if note:
        files.write(note, [msgspec.json.encode([folder, [ref_of(mark, uid) for uid in uids]])])
    connection.store(uids, "\\Deleted")
    connection.expunge(uids)
    if note:
        note.unlink(missing_ok=True)


def _note(session: Session) -> Path | None:
    return session.login.state / "imap-expunge.json" if session.login.state else None
