"""The socket that Sieve asks at delivery, directly or through sieve/mailsort-ask.

It speaks Dovecot's script protocol: a version line, settings, "-", an argument a line, an empty
line, and the message. Whatever goes wrong, the answer is empty, and the mail goes to INBOX.
"""

import asyncio
import logging
from contextlib import nullcontext
from dataclasses import dataclass

from mailsort import limits
from mailsort.errors import Problem
from mailsort.hooks import handing, peers
from mailsort.hooks.service import Service
from mailsort.hooks.stamp import stamp
from mailsort.mail import wire
from mailsort.mailbox import users
from mailsort.state import tickets
from mailsort.state.accounts import User
from mailsort.verdict import Envelope

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    raw: bytes
    login: str
    sender: str
    recipient: str = ""


def parse(data: bytes) -> Question:
    preamble, _, raw = data.partition(b"\n\n")
    lines = [wire.one_line(line) for line in preamble.decode(errors="replace").split("\n")]
    if not lines[0].startswith("VERSION script 4 "):
        raise Problem("Dovecot speaks another protocol here. Use the mailsort-ask program.")
    arguments = lines[lines.index("-") + 1 :] if "-" in lines else []
    if len(arguments) not in (2, 3):
        raise Problem("The script did not pass a user and a sender. Run `mailsort init` again.")
    login, *addresses = arguments
    # A site may let users' own scripts run programs, and they could pass any name.
    if any(line.startswith("env_USER=") and line != f"env_USER={login}" for line in lines):
        raise Problem("A script asked about another user's mail.")
    return Question(raw, login, *(one.removeprefix("<").removesuffix(">") for one in addresses))


async def serve(
    service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    uid = peers.limited_uid(service.config, writer.get_extra_info("socket"))
    with nullcontext() if uid is None else service.shares.taken(uid):
        await _talk(service, reader, writer, uid)


async def _talk(
    service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, uid: int | None
) -> None:
    """With a uid, only that user's own mail is asked about."""
    answer = ""
    async with asyncio.timeout(limits.IDLE_SECONDS if uid is None else peers.QUESTION_SECONDS):
        try:
            data = bytearray(await reader.readexactly(len(handing.GREETING)))
        except asyncio.IncompleteReadError as short:
            data = bytearray(short.partial)
        if data == handing.GREETING:
            try:
                await handing.take(service, reader, uid)
            except (Problem, OSError, EOFError, ValueError) as error:
                log.warning("a copy to forward was not taken: %s", error)
            return
        while piece := await reader.read(2**18):
            data += piece[: limits.READ_BYTES + limits.FIELD_CHARS - len(data)]
    if not data:  # `mailsort doctor` asks this way
        writer.write(b"+\n")
        return
    with service.handling():
        try:
            answer = await _answer(service, parse(bytes(data)), uid)
        except (Problem, OSError) as error:
            log.warning("Sieve's question is not answered: %s", str(error) or "the deadline passed")
        writer.write(answer.encode() + b"+\n")


async def _answer(service: Service, question: Question, uid: int | None) -> str:
    config, login = service.config, question.login
    allowed = None if uid is None else await service.run(peers.own_user, config, uid, login)
    if probe := tickets.answer_probe(config, "sieve", question.raw):
        return probe

    def who() -> User:
        user = users.by_login(config, login)
        if allowed and user != allowed:  # a login like ana+x would be taken for ana
            raise Problem(f"uid {uid} asked about the mail of {user.address}, which is not theirs.")
        return user

    envelope = Envelope("sieve", wire.queue_id(question.raw), question.sender, question.recipient)
    return stamp(*await service.sort(who, question.raw, envelope))
