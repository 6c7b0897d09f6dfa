"""The milter protocol, version 6, as Sendmail's mfdef.h defines it. No I/O.

Bytes that break the protocol raise Broken. The caller then hangs up, and Postfix goes on without
the milter.
"""

import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from mailsort import limits
from mailsort.mail import wire

_VERSION = 6
_ADD_HEADERS, _DELETE_RECIPIENTS, _CHANGE_HEADERS, _CHOOSE_MACROS = 0x01, 0x08, 0x10, 0x100
_NEEDED = _ADD_HEADERS | _DELETE_RECIPIENTS | _CHANGE_HEADERS
_NOT_WANTED = 0x01 | 0x02 | 0x40 | 0x100 | 0x200  # connect, HELO, end of header, unknown, DATA
_NO_REPLY = {b"M": 0x4000, b"R": 0x8000, b"L": 0x80, b"B": 0x80000}
FILTER_MACRO = "mailsort_filtered"  # `init` has Postfix set it to yes where content_filter is set
_MACROS_AT_MAIL = b"\0\0\0\2{auth_authen} {%s}\0" % FILTER_MACRO.encode()
_MACROS = _MACROS_AT_MAIL + b"\0\0\0\5i\0"  # the queue id is reliable only at the message's end
_LARGEST_PACKET = 2**22


class Broken(Exception):
    pass


def packet(command: bytes, data: bytes = b"") -> bytes:
    return struct.pack("!I", 1 + len(data)) + command + data


CONTINUE = packet(b"c")
DISCARD = packet(b"d")


def add_header(name: str, text: str) -> bytes:
    """On one line, so that one check in Postfix can take all of a stamp out of a bounce."""
    return packet(b"h", f"{name}\0{wire.header_text(text)}\0".encode())


def delete_recipient(recipient: bytes) -> bytes:
    return packet(b"-", recipient + b"\0")


def address(path: bytes) -> str:
    return wire.one_line(path.decode(errors="replace")).strip().removeprefix("<").removesuffix(">")


@dataclass
class Mail:
    sender: str = ""
    login: str = ""
    meets_filter: bool = False  # it goes to a content filter next, and comes back as new mail
    queue_id: str = "-"
    recipients: list[bytes] = field(default_factory=list)  # as typed, which deleting one needs
    header: bytearray = field(default_factory=bytearray)
    body: bytearray = field(default_factory=bytearray)
    own_headers: Counter[bytes] = field(default_factory=Counter)

    @property
    def raw(self) -> bytes:
        """As much as is ever parsed."""
        return bytes(self.header + b"\r\n" + self.body)

    def delete_own_headers(self) -> bytes:
        """From the last of each name to the first, since a deletion renumbers those after it."""
        return b"".join(
            packet(b"m", struct.pack("!I", index) + name + b"\0\0")
            for name, count in self.own_headers.items()
            for index in range(count, 0, -1)
        )


class Conversation:
    """One connection, which may carry many messages."""

    def __init__(self) -> None:
        self.is_over = False
        self._buffer = bytearray()
        self._agreed = 0
        self._macros: dict[str, str] = {}  # for the next MAIL
        self._mail = Mail()

    def receive(self, data: bytes) -> Iterator[bytes | Mail]:
        """Bytes to send back, and each whole message, which the caller must answer."""
        self._buffer += data
        while len(self._buffer) >= 4 and not self.is_over:
            size = int.from_bytes(self._buffer[:4])
            if not 0 < size <= _LARGEST_PACKET:
                raise Broken(f"a packet of {size} bytes")
            if len(self._buffer) < 4 + size:
                return
            command, body = bytes(self._buffer[4:5]), bytes(self._buffer[5 : 4 + size])
            del self._buffer[: 4 + size]
            if answer := self._step(command, body):
                yield answer

    def _step(self, command: bytes, data: bytes) -> bytes | Mail | None:
        mail = self._mail
        match command:
            case b"O":
                return self._negotiate(data)
            case b"D":
                self._define(data)
                return None
            case b"A" | b"K" | b"Q":  # the message, the client or the connection is given up
                self._mail, self._macros, self.is_over = Mail(), {}, command == b"Q"
                return None
            case b"M":
                self._mail = Mail(
                    sender=address(data.split(b"\0")[0]),
                    login=self._macros.get("auth_authen", ""),
                    meets_filter=self._macros.get(FILTER_MACRO) == "yes",
                )
                self._macros = {}
            case b"R":
                mail.recipients.append(data.split(b"\0")[0])
            case b"L":
                self._header(*[*data.split(b"\0"), b""][:2])
            case b"B" | b"E":
                mail.body += data[: limits.READ_BYTES - len(mail.body)]
                if command == b"E":
                    self._mail = Mail()
                    return mail
            case b"C" | b"H" | b"N" | b"T" | b"U":
                pass
            case _:
                raise Broken(f"the command {command!r}")
        return None if self._agreed & _NO_REPLY.get(command, 0) else CONTINUE

    def _negotiate(self, data: bytes) -> bytes:
        if len(data) < 12:
            raise Broken("a short offer")
        version, actions, steps = struct.unpack_from("!III", data)
        if actions & _NEEDED != _NEEDED:
            raise Broken("the mail server does not let milters change headers and recipients")
        self._agreed = steps & (_NOT_WANTED | sum(_NO_REPLY.values()))
        actions &= _NEEDED | _CHOOSE_MACROS
        answer = struct.pack("!III", min(version, _VERSION), actions, self._agreed)
        return packet(b"O", answer + (_MACROS if actions & _CHOOSE_MACROS else b""))

    def _define(self, data: bytes) -> None:
        if data[:1] not in b"ME":
            return
        pairs = [wire.one_line(text) for text in data[1:].decode(errors="replace").split("\0")]
        macros = {
            name.strip("{}"): value for name, value in zip(pairs[::2], pairs[1::2], strict=False)
        }
        if data[:1] == b"M":
            self._macros = macros
        self._mail.queue_id = macros.get("i") or self._mail.queue_id

    def _header(self, name: bytes, value: bytes) -> None:
        if name.lower().startswith(wire.OWN_PREFIX.encode()):
            self._mail.own_headers[name.lower()] += 1
        elif len(self._mail.header) < limits.READ_BYTES:
            self._mail.header += name + b": " + value + b"\r\n"
