"""Send a message of any size over SMTP. smtplib's `sendmail` holds several copies in memory."""

import smtplib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from mailsort.state import files


def send(client: smtplib.SMTP, sender: str, to: str, header: bytes, message: IO[bytes]) -> None:
    """`header`, and the rest of a file. After an SMTPResponseException the client can go on."""
    client.ehlo_or_helo_if_needed()
    start, size, is_ascii = message.tell(), 0, True
    for chunk in _with_crlf(_pieces(header, message)):
        size, is_ascii = size + len(chunk), is_ascii and chunk.isascii()
    message.seek(start)
    options = [f"SIZE={size}"] if client.has_extn("size") else []  # RFC 1870
    if not is_ascii:
        options.append("BODY=8BITMIME")
    if not (sender + to).isascii():
        options.append("SMTPUTF8")
    _expect(client, client.mail(sender, options), 250)
    _expect(client, client.rcpt(to), 250, 251)
    _expect(client, client.docmd("DATA"), 354)
    pending = b""  # so that the last dot needs no packet of its own, which TCP would delay
    for chunk in _with_dots_doubled(_with_crlf(_pieces(header, message))):
        client.send(pending)
        pending = chunk
    client.send(pending + b".\r\n")
    _expect(client, client.getreply(), 250)


def _pieces(header: bytes, message: IO[bytes]) -> Iterator[bytes]:
    if header:
        yield header
    yield from files.chunks(message)


def _expect(client: smtplib.SMTP, reply: tuple[int, bytes], *codes: int) -> None:
    if reply[0] not in codes:
        with suppress(smtplib.SMTPServerDisconnected):
            client.rset()
        raise smtplib.SMTPResponseException(*reply)


def _with_crlf(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Also at the very end."""
    last = b""
    for chunk in chunks:
        converted = chunk.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        yield converted[1:] if last + chunk[:1] == b"\r\n" else converted
        last = chunk[-1:]
    if last != b"\n":
        yield b"\r\n"


def _with_dots_doubled(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """RFC 5321 §4.5.2."""
    last = b"\n"
    for chunk in chunks:
        yield (last + chunk).replace(b"\n.", b"\n..")[1:]
        last = chunk[-1:]
