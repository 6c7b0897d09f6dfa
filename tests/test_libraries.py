"""What mailsort needs from libraries beyond their public API. Run these before raising a pin."""

import asyncio
import re
from contextlib import closing
from email import message_from_bytes
from pathlib import Path

import pytest
from aiosmtpd import smtp

import mailsort
from mailsort.hooks.smtp_server import LenientServer
from mailsort.mail import recovery
from tests.support.mail import ANA


def test_aiosmtpd_has_the_private_names_that_are_used():
    async def connect():
        server = smtp.SMTP(object(), hostname="test")
        loop = asyncio.get_running_loop()
        async with await loop.create_server(lambda: server, "127.0.0.1", 0) as listener:
            reader, writer = await asyncio.open_connection(*listener.sockets[0].getsockname())
            await reader.readline()
            writer.write(b"QUIT\r\n")
            await reader.read()
            writer.close()
        return server

    server = asyncio.run(connect())
    assert isinstance(server._reader, asyncio.StreamReader)
    assert callable(server._reset_timeout)
    assert server._getaddr("<a@b.example> SIZE=1") == ("a@b.example", "SIZE=1")


def test_aiosmtpd_lets_an_odd_and_long_address_through(home, daemon):
    home.box()
    with closing(daemon.start().client()) as client:
        sender = "a..b" + "x" * (LenientServer.command_size_limit // 2)
        assert client.docmd(f"MAIL FROM:<{sender}@@x_y> UNKNOWN=1")[0] == 250
        assert client.docmd(f"RCPT TO:<@route.example:{ANA}>")[0] == 250
        assert client.docmd("EHLO test")[0] == client.docmd("HELO test")[0] == 500


def test_mail_parser_has_the_helpers_that_are_used():
    raw = b"Content-Type: text/plain; charset=KOI8-R; name*=idna''%FF.pdf\n\n"
    part = message_from_bytes(raw, _class=recovery.RecoveringMessage)
    assert recovery.charset(part, "ascii") == "koi8-r"
    assert recovery.filename(part).endswith(".pdf")
    assert recovery.decoded("=?utf-8?q?J=C3=B6rg?=") == "Jörg"
    assert recovery.addresses("=?utf-8?q?J=C3=B6rg?= <j@b.example>") == [("Jörg", "j@b.example")]


@pytest.mark.parametrize(
    ("pattern", "module"),
    [
        (r"(from|import) mailparser", "mail/recovery.py"),
        (r"\b_(getaddr|reset_timeout|smtp_methods)\b", "hooks/smtp_server.py"),
        (r"import imaplib|\._imap\b", "mailbox/imap/connection.py"),
    ],
)
def test_each_library_is_leaned_on_in_one_module(pattern, module):
    package = Path(mailsort.__file__).parent
    users = [path for path in package.rglob("*.py") if re.search(pattern, path.read_text("utf-8"))]
    assert users == [package / module]
