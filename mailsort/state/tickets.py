"""Pass a verdict from the milter to Sieve in a file, whose random name goes in a mail header.

sieve/mailsort-ticket reads the file. If it is lost or has expired, Sieve asks the daemon instead.
"""

import logging
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Literal

from mailsort.config import Config
from mailsort.mail import wire
from mailsort.state import files

log = logging.getLogger(__name__)

_LIFE_SECONDS = 600  # mail that waited longer in the queue deserves a fresh verdict
_PROBE = re.compile(rb"(?m)^%s: ([0-9a-f]{32})\r?$" % wire.PROBE_HEADER.encode())

Route = Literal["command", "sieve"]


def folder(config: Config) -> Path:
    return Path(config.state_dir) / "tickets"


def issue(config: Config, verdict: str) -> str:
    return _write(config, verdict, "")


def issue_probe(config: Config, route: Route, answer: str) -> Path:
    """For `doctor`. The daemon takes it away when a mail that names it comes by that route."""
    return folder(config) / f"{_write(config, answer, f'.{route}')}.{route}"


def probe_header(probe: Path) -> str:
    return f"{wire.PROBE_HEADER}: {probe.stem}"


def answer_probe(config: Config, route: Route, raw: bytes) -> str:
    """Empty, unless the message is one that `doctor` has just sent."""
    named = _PROBE.search(wire.split(raw)[0])
    if not named:
        return ""
    path = folder(config) / f"{named[1].decode()}.{route}"
    try:
        answer = path.read_text("utf-8").strip()
        path.unlink()
    except FileNotFoundError:
        return ""
    return answer


def _write(config: Config, line: str, suffix: str) -> str:
    ticket = secrets.token_hex(16)
    files.make_folder(folder(config))
    path = folder(config) / f"{ticket}{suffix}"
    with open(path, "x", encoding="utf-8", opener=files.private) as file:
        files.inherit_owner(path)
        file.write(f"{line}\n")
    return ticket


def expire(config: Config, now: float) -> None:
    try:
        with suppress(FileNotFoundError), os.scandir(folder(config)) as listing:
            for ticket in listing:
                if abs(now - ticket.stat().st_mtime) > _LIFE_SECONDS:
                    os.unlink(ticket)
    except OSError as error:
        log.warning("old tickets stay: %s", error)
