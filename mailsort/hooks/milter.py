"""The milter. It never rejects or defers: on an error, or past the deadline, the mail goes on."""

import asyncio
import logging
import socket
from contextlib import suppress
from functools import partial

import msgspec

from mailsort import limits
from mailsort.hooks import milter_protocol as protocol
from mailsort.hooks.service import Service
from mailsort.hooks.stamp import stamp
from mailsort.mail import wire
from mailsort.mailbox import users
from mailsort.mailbox.protocol import UnknownUser
from mailsort.state import accounts, tickets
from mailsort.verdict import Envelope

log = logging.getLogger(__name__)

_GRACE_SECONDS = 0.5  # so that a verdict's own deadline passes first, and is logged


async def serve(
    service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    conversation, connection = protocol.Conversation(), writer.get_extra_info("socket")
    is_tcp = connection.family != socket.AF_UNIX
    while not conversation.is_over:
        if is_tcp:
            # Otherwise each packet that needs no reply waits 40 ms for its acknowledgement.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        async with asyncio.timeout(limits.IDLE_SECONDS):
            await writer.drain()
            data = await reader.read(2**18)
        if not data:
            return
        for event in conversation.receive(data):
            with service.handling():
                writer.write(event if isinstance(event, bytes) else await _answer(service, event))


async def _answer(service: Service, mail: protocol.Mail) -> bytes:
    try:
        async with asyncio.timeout(service.config.sorting.deadline_seconds + _GRACE_SECONDS):
            ending = await _changes(service, mail)
    except Exception as error:
        log.error("%s: accepted as it is: %r", mail.queue_id, error)
        ending = protocol.CONTINUE
    return mail.delete_own_headers() + ending


async def _changes(service: Service, mail: protocol.Mail) -> bytes:
    config, envelope = service.config, Envelope("milter", mail.queue_id, mail.sender)
    commands = [r for r in mail.recipients if accounts.is_feedback(config, protocol.address(r))]
    others = {protocol.address(r).lower() for r in mail.recipients if r not in commands}
    for recipient in commands:
        await service.command(protocol.address(recipient), mail.raw, envelope, mail.login)
    if commands and not others:
        return protocol.DISCARD
    changes = b"".join(map(protocol.delete_recipient, commands))
    # Every recipient gets the same headers, so mail to several is left for Sieve to ask about.
    # Mail for a content filter is sorted when it comes back, with the filter's marks on it.
    # Sieve that runs under a user's own uid cannot read a ticket, so it always asks.
    is_left_to_sieve = config.sieve and (mail.meets_filter or config.sieve.per_user)
    if len(others) == 1 and not is_left_to_sieve:
        with suppress(UnknownUser):
            changes += await _verdict_header(service, others.pop(), mail.raw, envelope)
    return changes + protocol.CONTINUE


async def _verdict_header(service: Service, to: str, raw: bytes, envelope: Envelope) -> bytes:
    """An alias may copy the header to anyone, so it is a ticket that says nothing by itself."""
    config, envelope = service.config, msgspec.structs.replace(envelope, recipient=to)
    who = partial(users.find, config, to)
    user, placement = await service.sort(who, raw, envelope, with_ticket=bool(config.sieve))
    if not (verdict := stamp(user, placement)):
        return b""
    if not config.sieve:  # the header-only set-up, in which Sieve can look nothing up
        return protocol.add_header(wire.STAMP_HEADER, verdict)
    ticket = placement.ticket or await service.run(tickets.issue, config, verdict)
    return protocol.add_header(wire.TICKET_HEADER, ticket)
