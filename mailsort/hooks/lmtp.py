"""The LMTP hook (RFC 2033), or SMTP by config. It stores mail for known users, and never relays.

250 is said only once the message is synced to disk. Every surprise is a 451, so that the sender
tries again: only an unknown recipient is refused for good.
"""

import asyncio
import logging
import socket
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from aiosmtpd import smtp
from aiosmtpd.lmtp import LMTP

from mailsort import limits
from mailsort.config import Lmtp
from mailsort.errors import Problem
from mailsort.hooks import storing
from mailsort.hooks.service import Service
from mailsort.hooks.smtp_server import NULL_SENDER, LenientServer
from mailsort.mail import wire
from mailsort.mailbox import users
from mailsort.mailbox.protocol import UnknownUser
from mailsort.state import accounts
from mailsort.state.accounts import User
from mailsort.verdict import Envelope

log = logging.getLogger(__name__)

_STORED = "250 2.0.0 Stored"
_LATER = "451 4.3.0 It cannot be stored now. Try again later"
_TOO_LARGE = "452 4.3.4 It is larger than lmtp.max_megabytes"


def session(service: Service, settings: Lmtp) -> "Session":
    """For one new connection."""
    if settings.protocol == "lmtp":
        return LmtpSession(service, settings)
    return Session(service, settings)


class Session(LenientServer):
    """One connection that speaks SMTP."""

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
        self._service, self._settings = service, settings

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        if not self._service.admit():
            assert isinstance(transport, asyncio.WriteTransport)
            transport.write(b"421 4.3.2 Too many connections. Try again later\r\n")
            transport.close()

    def connection_lost(self, error: Exception | None) -> None:
        self._service.release()
        super().connection_lost(error)

    async def smtp_DATA(self, arg: str) -> None:
        assert self.envelope
        sender, recipients = self.envelope.mail_from, self.envelope.rcpt_tos
        if sender == NULL_SENDER:
            sender = ""
        if not recipients:
            await self.push("503 5.5.1 No valid recipients")
            return
        await self.push("354 End data with <CR><LF>.<CR><LF>")
        self.envelope = smtp.Envelope()
        file = SpooledTemporaryFile(limits.READ_BYTES, dir=self._service.config.state_dir)  # noqa: SIM115
        try:
            failure = await self._receive(file)
            with self._service.handling():
                if failure:
                    replies = [failure] * len(recipients)
                else:
                    replies = await self._deliver(file, sender, recipients)
                await self.push(self._answer(replies))
        finally:
            with suppress(OSError):  # closing flushes, which fails again on a full disk
                file.close()

    def _answer(self, replies: list[str]) -> str:
        """SMTP has one reply for all, so the worst. A second copy is better than a lost one."""
        return max(replies)

    async def _receive(self, file: IO[bytes]) -> str:
        """Read to the final dot whatever happens. Returns the reply if the message is not kept."""
        failure, size = "", 0
        async for piece in self.message_pieces():
            size += len(piece)
            if size > self._settings.max_megabytes * 2**20:
                failure = _TOO_LARGE
            if failure:
                continue
            try:
                file.write(piece)
            except OSError as error:
                log.error("a message cannot be spooled: %s", error)
                failure = _LATER
        return failure

    async def _deliver(self, file: IO[bytes], sender: str | None, to: list[str]) -> list[str]:
        """A reply for each recipient. Two addresses of one user get one copy."""
        service, replies = self._service, []
        stored: set[User] = set()
        for address in to:
            try:
                message = storing.Incoming(file)
                queue_id = wire.queue_id(message.head)
                envelope = Envelope(self._settings.protocol, queue_id, sender, address)
                if accounts.is_feedback(service.config, address):
                    await service.command(address, message.head, envelope)
                else:
                    user = await service.run(users.recipient, service.config, address, True)
                    if user not in stored:
                        await self._store(user, message, envelope)
                        stored.add(user)
                replies.append(_STORED)
            except Exception as error:
                replies.append(_later(error))
        return replies

    async def _store(self, user: User, message: storing.Incoming, envelope: Envelope) -> None:
        _, placement = await self._service.sort(lambda: user, message.head, envelope)
        await self._service.run(
            storing.store, self._service.config, user, message, envelope, placement
        )


class LmtpSession(Session, LMTP):
    """One connection that speaks LMTP."""

    def _answer(self, replies: list[str]) -> str:
        """A reply for each recipient (RFC 2033 §4.2)."""
        return "\r\n".join(replies)


class _Handler:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def handle_EHLO(
        self, _: smtp.SMTP, session: smtp.Session, __: smtp.Envelope, name: str, lines: list[str]
    ) -> list[str]:
        session.host_name = name
        offers = [*lines[:-1], "250-PIPELINING", "250 ENHANCEDSTATUSCODES"]  # in place of HELP
        return ["\r\n".join(offers)]  # as one item, so that it is sent in one write

    async def handle_RCPT(
        self, _: smtp.SMTP, __: smtp.Session, envelope: smtp.Envelope, to: str, ___: list[str]
    ) -> str:
        if len(envelope.rcpt_tos) >= limits.RECIPIENTS:
            return "452 4.5.3 Too many recipients"
        try:
            if not accounts.is_feedback(self._service.config, to):
                await self._service.run(users.recipient, self._service.config, to, False)
        except UnknownUser:
            return "550 5.1.1 No such user here"
        envelope.rcpt_tos.append(to)
        return "250 2.1.5 OK"

    async def handle_exception(self, error: Exception) -> str:
        return _later(error)


def _later(error: Exception) -> str:
    expected = isinstance(error, OSError | Problem)
    log.error("mail is deferred: %s", error, exc_info=None if expected else error)
    return _LATER
