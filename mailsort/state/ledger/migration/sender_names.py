"""Copy each sender's name out of its stored message, where formats 1 and 2 kept it."""

import sqlite3
import zlib

import msgspec


class _Sent(msgspec.Struct):
    sender_name: str = ""


def fill(db: sqlite3.Connection) -> None:
    rows = db.execute("SELECT identity, message FROM main.contents WHERE message NOT NULL")
    names = [(_name_in(packed), identity) for identity, packed in rows]
    db.executemany("UPDATE main.messages SET sender_name = ? WHERE identity = ?", names)


def _name_in(packed: bytes) -> str:
    """One damaged message must not stop the migration."""
    try:
        return msgspec.json.decode(zlib.decompress(packed), type=_Sent).sender_name
    except (zlib.error, msgspec.DecodeError):
        return ""
