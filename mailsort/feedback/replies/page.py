"""A Page holds a reply's content as lines of styled text, before it is rendered.

It contains no markup: only the templates add that.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timezone
from typing import Literal

from mailsort.commands.outcomes import Named
from mailsort.mail import wire

_TITLE_CHARS = 70

Style = Literal["plain", "strong", "faint", "mark", "for", "against", "link", "url"]
# A message in a list has three lines: message, detail and fixes.
Kind = Literal[
    "command", "heading", "text", "item", "quote", "problem", "offer", "message", "detail", "fixes"
]


@dataclass(frozen=True)
class Span:
    text: str
    style: Style = "plain"
    strength: float = 1.0  # of evidence for or against, from 0 to 1
    command: str = ""  # that a link sends


def strong(text: str) -> Span:
    return Span(text, "strong")


def faint(text: str) -> Span:
    return Span(text, "faint")


def link(label: str, command: str) -> Span:
    """A shortcut in the HTML, which the text leaves out."""
    return Span(label, "link", command=command)


def count(number: int, noun: str = "message") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def day(when: float) -> str:
    """For the admin. A user gets `Page.when`."""
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(when))


def title(subject: str) -> str:
    if len(subject) > _TITLE_CHARS:
        return f'"{subject[:_TITLE_CHARS]}…"'
    return f'"{subject}"' if subject else "(no subject)"


@dataclass(frozen=True)
class Line:
    kind: Kind
    spans: tuple[Span, ...]


@dataclass
class Page:
    names: Mapping[int, str] = field(default_factory=dict)  # of the folders, by id
    lines: list[Line] = field(default_factory=list)
    is_preview: bool = False  # what is being added has not happened, so no next step is offered
    codes: list[str] = field(default_factory=list)  # of the changes that a yes to it would make
    asks: list[str] = field(default_factory=list)  # those of them that it asks the user to confirm
    zone: timezone | None = None  # the user's, if it is known; or else this machine's

    def has(self, kind: Kind) -> bool:
        return any(line.kind == kind for line in self.lines)

    def when(self, time: float) -> str:
        """The zone is named unless it is surely the user's. Some webmail always writes UTC."""
        local = datetime.fromtimestamp(time, UTC).astimezone(self.zone)
        zone = "" if self.zone and local.utcoffset() else f" {local:%Z}"
        return f"{local.day} {local:%b %Y, %H:%M}{zone}"

    def label(self, message: Named) -> str:
        sender = message.sender or "nobody"
        return f"{title(message.subject)} from {sender}, {self.when(message.time)}"

    def add(self, kind: Kind, *parts: str | Span) -> None:
        spans = (Span(part) if isinstance(part, str) else part for part in parts)
        safe = (Span(wire.one_line(s.text), s.style, s.strength, s.command) for s in spans)
        self.lines.append(Line(kind, tuple(safe)))

    def say(self, *parts: str | Span) -> None:
        self.add("text", *parts)

    def item(self, *parts: str | Span) -> None:
        self.add("item", *parts)

    def more(self, total: int, shown: int) -> None:
        if total > shown:
            self.item(faint(f"and {total - shown:,} more"))

    def ask(self, code: str) -> None:
        """Only a preview does, so a yes never confirms what it has not shown."""
        self.codes.append(code)
        self.asks.append(code)
        self.offer(f"confirm {code}")

    def offer(self, *commands: str) -> None:
        if commands:
            self.add("offer", *(link(command, command) for command in commands))
