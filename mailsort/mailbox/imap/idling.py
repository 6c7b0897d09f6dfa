"""Run IMAP IDLE (RFC 2177) directly on the socket, in place of IMAPClient's version.

That one fails on an update that comes before the server's continuation response, overlooks one that
comes with it, and takes a closed connection for silence.
"""

import socket
import time
from collections.abc import Callable

_TAG = b"idle"
_LONGEST_LINE = 2**20


def idle(
    connection: socket.socket, seconds: float, timeout: float, on_news: Callable[[bytes], None]
) -> None:
    """Calls `on_news` with each line that tells of a change. Leaves the socket at `timeout`."""
    connection.sendall(_TAG + b" IDLE\r\n")
    end, rest = time.monotonic() + seconds, b""
    is_idling = is_over = False
    while rest or not is_over:
        left = end - time.monotonic()
        connection.settimeout(left if is_idling and left > 0 else timeout)
        if is_idling and left <= 0:
            connection.sendall(b"DONE\r\n")
            is_idling = False
        try:
            received = connection.recv(65536)
        except TimeoutError:
            if is_idling:
                continue
            raise
        if not received or len(rest) > _LONGEST_LINE:
            raise ConnectionError("the server ended the connection")
        *lines, rest = (rest + received).split(b"\r\n")
        for line in lines:
            if line.startswith(_TAG + b" "):
                if not line.upper().startswith(_TAG.upper() + b" OK"):
                    raise ConnectionError("the server refuses IDLE")
                is_idling, is_over = False, True
            elif line.startswith(b"+"):
                is_idling = True
            elif not line.upper().startswith((b"* OK", b"* BYE")):
                on_news(line)
    connection.settimeout(timeout)
