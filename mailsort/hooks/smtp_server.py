"""Adapt aiosmtpd's server to accept odd addresses and long lines, which it would bounce.

This is the only module that uses private names of aiosmtpd: `_getaddr`, `_reader` and
`_reset_timeout`. Its hooks are called too late to accept an address, and only once a whole message
is in memory. So its version is pinned in pyproject.toml, and tests/test_libraries.py fails if one
of those names goes away.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Any

from aiosmtpd import smtp

from mailsort.mail import wire

NULL_SENDER = "<>"  # aiosmtpd takes an empty address for a missing one

_PATH = re.compile(
    r"""
      \s* < (?: @[^:>]*: )?                          # a source route is dropped (RFC 5321 §4.1.2)
            ( (?: "(?:[^"\\]|\\.)*+" | [^>] )*+ ) >  # within quotes, > does not end the address
    | \s* (\S*)                                      # or there are no brackets
    """,
    re.VERBOSE,
)
_END_OF_DATA = b".\r\n"

# Reading what is already buffered never gives other connections a turn, so a turn is given after
# this much work, counted in bytes. Both are round figures.
_WORK_PER_TURN = 50_000
_WORK_PER_PIECE = 500


class LenientServer(smtp.SMTP):
    line_length_limit = 2**18  # now only of commands, and the size of the pieces that are read
    command_size_limit = 4096

    def __init__(self, handler: object, **options: Any) -> None:
        super().__init__(handler, **options)
        # After EHLO aiosmtpd looks here, where its own default is 512 for every subclass.
        self.command_size_limits = defaultdict(lambda: LenientServer.command_size_limit)

    def _getaddr(self, arg: str) -> tuple[str, str]:
        """Any address that the mail server has accepted, however odd, and no parameters."""
        found = _PATH.match(arg)
        assert found
        return wire.one_line(found[1] or found[2] or NULL_SENDER), ""

    async def message_pieces(self) -> AsyncIterator[bytes]:
        """The message with its dots unstuffed (RFC 5321 §4.5.2). Lines may be of any length."""
        before = b"\r\n"  # the two bytes before a piece, which say whether it starts a line
        work = 0
        while True:
            piece = await self._read_piece()
            text = before + piece
            is_last = text.endswith(b"\r\n" + _END_OF_DATA)
            if is_last:
                text = text.removesuffix(_END_OF_DATA)
            unstuffed = text.replace(b"\r\n.", b"\r\n")
            yield unstuffed[len(before) :]
            if is_last:
                return
            before = text[-2:]

            work += len(piece) + _WORK_PER_PIECE
            if work >= _WORK_PER_TURN:
                work = 0
                self._reset_timeout()
                await asyncio.sleep(0)

    async def _read_piece(self) -> bytes:
        try:
            return await self._reader.readuntil(_END_OF_DATA)
        except asyncio.LimitOverrunError as overrun:
            return await self._reader.readexactly(overrun.consumed)
