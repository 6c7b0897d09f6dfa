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

# What a milter may do: SMFIF_*.
_ADD_HEADERS = 0x01
_DELETE_RECIPIENTS = 0x08
_CHANGE_HEADERS = 0x10
_CHOOSE_MACROS = 0x100
_NEEDED = _ADD_HEADERS | _DELETE_RECIPIENTS | _CHANGE_HEADERS

# The steps that are not to be sent, and those that need no reply: SMFIP_*.
_NOT_WANTED = 0x01 | 0x02 | 0x40 | 0x100 | 0x200  # connect, HELO, end of header, unknown, DATA
_NO_REPLY = {b"M": 0x4000, b"R": 0x8000, b"L": 0x80, b"B": 0x80000}  # MAIL, RCPT, header, body

FILTER_MACRO = "mailsort_filtered"  # `init` has Postfix set it to yes where content_filter is set
# Each request is the number of a stage (SMFIM_*), and the macros that are wanted there.
_MACROS_AT_MAIL = struct.pack("!I", 2) + b"{auth_authen} {%s}\0" % FILTER_MACRO.encode()
_MACROS_AT_END = struct.pack("!I", 5) + b"i\0"  # the queue id is reliable only there

_LARGEST_PACKET = 2**22  # a round figure, far above the 64 kB of a piece of the body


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
        packets = []
        for name, count in self.own_headers.items():
            for index in range(count, 0, -1):
                packets.append(packet(b"m", struct.pack("!I", index) + name + b"\0\0"))
        return b"".join(packets)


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
            case b"O":  # the offer
                return self._negotiate(data)
            case b"D":  # macros for the next step
                self._define(data)
                return None
            case b"A" | b"K" | b"Q":  # the message, the client or the connection is given up
                self._mail = Mail()
                self._macros = {}
                self.is_over = command == b"Q"
                return None
            case b"M":  # MAIL
                self._mail = Mail(
                    sender=address(data.split(b"\0")[0]),
                    login=self._macros.get("auth_authen", ""),
                    meets_filter=self._macros.get(FILTER_MACRO) == "yes",
                )
                self._macros = {}
            case b"R":  # RCPT
                mail.recipients.append(data.split(b"\0")[0])
            case b"L":  # a header
                name, _, rest = data.partition(b"\0")
                self._header(name, rest.partition(b"\0")[0])
            case b"B" | b"E":  # a piece of the body, or its end
                mail.body += data[: limits.READ_BYTES - len(mail.body)]
                if command == b"E":
                    self._mail = Mail()
                    return mail
            case b"C" | b"H" | b"N" | b"T" | b"U":  # those in _NOT_WANTED
                pass
            case _:
                raise Broken(f"the command {command!r}")
        if self._agreed & _NO_REPLY.get(command, 0):
            return None
        return CONTINUE

    def _negotiate(self, data: bytes) -> bytes:
        if len(data) < 12:
            raise Broken("a short offer")
        version, actions, steps = struct.unpack_from("!III", data)
        if actions & _NEEDED != _NEEDED:
            raise Broken("the mail server does not let milters change headers and recipients")
        self._agreed = steps & (_NOT_WANTED | sum(_NO_REPLY.values()))
        actions &= _NEEDED | _CHOOSE_MACROS
        answer = struct.pack("!III", min(version, _VERSION), actions, self._agreed)
        if actions & _CHOOSE_MACROS:
            answer += _MACROS_AT_MAIL + _MACROS_AT_END
        return packet(b"O", answer)

    def _define(self, data: bytes) -> None:
        """The data is the step that the macros are for, and then names and values by turns."""
        step = data[:1]
        if step not in (b"M", b"E"):
            return
        texts = [wire.one_line(text) for text in data[1:].decode(errors="replace").split("\0")]
        names = [name.strip("{}") for name in texts[::2]]
        macros = dict(zip(names, texts[1::2], strict=False))
        if step == b"M":
            self._macros = macros
        self._mail.queue_id = macros.get("i") or self._mail.queue_id

    def _header(self, name: bytes, value: bytes) -> None:
        if name.lower().startswith(wire.OWN_PREFIX.encode()):
            self._mail.own_headers[name.lower()] += 1
        elif len(self._mail.header) < limits.READ_BYTES:
            self._mail.header += name + b": " + value + b"\r\n"
