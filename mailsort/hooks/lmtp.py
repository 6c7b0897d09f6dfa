"""The LMTP hook (RFC 2033), or SMTP by config. It stores mail for known users, and never relays.

250 is said only once the message is synced to disk. Every surprise is a 451, so that the sender
tries again: only an unknown recipient is refused for good.
"""

import asyncio
import logging
import re
import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from aiosmtpd import smtp

from mailsort import limits
from mailsort.config import Lmtp
from mailsort.errors import Problem
from mailsort.hooks import storing
from mailsort.hooks.service import Service
from mailsort.mail import wire
from mailsort.mailbox.maildir import newcomers
from mailsort.state import users
from mailsort.state.users import User
from mailsort.verdict import Envelope

log = logging.getLogger(__name__)

_STORED = "250 2.0.0 Stored"
_LATER = "451 4.3.0 It cannot be stored now. Try again later"
_TOO_LARGE = "452 4.3.4 It is larger than lmtp.max_megabytes"
_PATH = re.compile(r'\s*<(?:@[^:>]*:)?((?:"(?:[^"\\]|\\.)*+"|[^>])*+)>|\s*(\S*)')
_WORK_PER_PIECE, _WORK_PER_TURN = 500, 50_000
_NULL = "<>"  # aiosmtpd takes an empty address for a missing one


class Session(smtp.SMTP):
    """aiosmtpd, less the defaults that bounce mail."""

    line_length_limit = 2**18  # now only of commands, and the size of the pieces that are read
    command_size_limit = 4096

    def __init__(self, service: Service, settings: Lmtp) -> None:
        super().__init__(
            _Handler(service),
            data_size_limit=None,
            enable_SMTPUTF8=True,
            hostname=socket.gethostname(),
            ident=f"{settings.protocol.upper()} mailsort",
            timeout=limits.IDLE_SECONDS,
            loop=asyncio.get_running_loop(),
        )
        self.command_size_limits = _Sizes()
        self._service, self._settings = service, settings
        if settings.protocol == "lmtp":
            self._smtp_methods["LHLO"] = self._smtp_methods.pop("EHLO")
            del self._smtp_methods["HELO"]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        if not self._service.admit():
            self._writer.write(b"421 4.3.2 Too many connections. Try again later\r\n")
            self._writer.close()

    def connection_lost(self, error: Exception | None) -> None:
        self._service.release()
        super().connection_lost(error)

    def _getaddr(self, arg: str) -> tuple[str, str]:
        """Any address that the mail server has accepted, however odd, and no parameters."""
        found = _PATH.match(arg)
        assert found
        return wire.one_line(found[1] or found[2] or _NULL), ""

    async def smtp_DATA(self, arg: str) -> None:
        assert self.envelope
        sender, recipients = self.envelope.mail_from, self.envelope.rcpt_tos
        if not recipients:
            await self.push("503 5.5.1 No valid recipients")
            return
        await self.push("354 End data with <CR><LF>.<CR><LF>")
        self.envelope = smtp.Envelope()
        file = SpooledTemporaryFile(limits.READ_BYTES, dir=self._service.config.state_dir)  # noqa: SIM115
        try:
            failure = await self._receive(file)
            with self._service.handling():
                replies = (
                    [failure] * len(recipients)
                    if failure
                    else await self._deliver(file, "" if sender == _NULL else sender, recipients)
                )
                # SMTP has one reply for all. A second copy is better than a lost one.
                await self.push("\r\n".join(replies) if self._is_lmtp else max(replies))
        finally:
            with suppress(OSError):  # closing flushes, which fails again on a full disk
                file.close()

    @property
    def _is_lmtp(self) -> bool:
        return self._settings.protocol == "lmtp"

    async def _receive(self, file: IO[bytes]) -> str:
        """Read to the final dot whatever happens. Returns the reply if the message is not kept."""
        failure, size, work = "", 0, 0
        async for piece in self._pieces():
            size, work = size + len(piece), work + len(piece) + _WORK_PER_PIECE
            if work >= _WORK_PER_TURN:  # reading what is buffered never lets other mail have a turn
                work = 0
                self._reset_timeout()
                await asyncio.sleep(0)
            if size > self._settings.max_megabytes * 2**20:
                failure = _TOO_LARGE
            try:
                file.write(b"" if failure else piece)
            except OSError as error:
                log.error("a message cannot be spooled: %s", error)
                failure = _LATER
        return failure

    async def _pieces(self) -> AsyncIterator[bytes]:
        """The message with its dots unstuffed (RFC 5321 §4.5.2). Lines may be of any length."""
        before = b"\r\n"
        while True:
            try:
                piece = await self._reader.readuntil(b".\r\n")
            except asyncio.LimitOverrunError as overrun:
                piece = await self._reader.readexactly(overrun.consumed)
            text = before + piece
            is_last = text.endswith(b"\r\n.\r\n")
            yield (text[:-3] if is_last else text).replace(b"\r\n.", b"\r\n")[2:]
            if is_last:
                return
            before = text[-2:]

    async def _deliver(self, file: IO[bytes], sender: str | None, to: list[str]) -> list[str]:
        """A reply for each recipient. Two addresses of one user get one copy."""
        service, replies = self._service, []
        stored: set[User] = set()
        for address in to:
            try:
                message = storing.Incoming(file)
                envelope = Envelope(self._settings.protocol, wire.queue_id(message.head), sender)
                if users.is_feedback(service.config, address):
                    await service.command(address, message.head, envelope)
                else:
                    user = await service.run(newcomers.admit, service.config, address)
                    if user not in stored:
                        await self._store(user, message, envelope)
                        stored.add(user)
                replies.append(_STORED)
            except Exception as error:
                replies.append(_later(error))
        return replies

    async def _store(self, user: User, message: storing.Incoming, envelope: Envelope) -> None:
        _, placement = await self._service.sort(lambda: user, message.head, envelope)
        await self._service.run(storing.store, user, message, envelope, placement)


class _Sizes(dict[str, int]):
    """Every command may be as long as the longest."""

    def __missing__(self, command: str) -> int:
        return Session.command_size_limit


class _Handler:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def handle_EHLO(
        self, _: smtp.SMTP, session: smtp.Session, __: smtp.Envelope, name: str, lines: list[str]
    ) -> list[str]:
        session.host_name = name
        return ["\r\n".join([*lines[:-1], "250-PIPELINING", "250 ENHANCEDSTATUSCODES"])]

    async def handle_RCPT(
        self, _: smtp.SMTP, __: smtp.Session, envelope: smtp.Envelope, to: str, ___: list[str]
    ) -> str:
        if len(envelope.rcpt_tos) >= limits.RECIPIENTS:
            return "452 4.5.3 Too many recipients"
        try:
            if not users.is_feedback(self._service.config, to):
                await self._service.run(newcomers.check, self._service.config, to)
        except users.UnknownUser:
            return "550 5.1.1 No such user here"
        envelope.rcpt_tos.append(to)
        return "250 2.1.5 OK"

    async def handle_exception(self, error: Exception) -> str:
        return _later(error)


def _later(error: Exception) -> str:
    expected = isinstance(error, OSError | Problem)
    log.error("mail is deferred: %s", error, exc_info=None if expected else error)
    return _LATER
