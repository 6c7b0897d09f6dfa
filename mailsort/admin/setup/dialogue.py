"""Questions and answers, in a terminal or through a pipe."""

import getpass
import shutil
import sys
import textwrap
from collections.abc import Callable
from typing import TypeVar

from mailsort.admin.setup import typed
from mailsort.errors import Problem

T = TypeVar("T")

_MOST_COLUMNS = 100


class NoAnswer(Exception):
    """The input has ended."""


def is_attended() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty()


def say(*lines: str) -> None:
    """A line that is indented is a command or a list's item, and is never wrapped."""
    width = min(shutil.get_terminal_size().columns, _MOST_COLUMNS)
    for line in lines:
        if sys.stdout.isatty() and not line.startswith(" "):
            line = textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        print(line, flush=True)


def ask(question: str, read: Callable[[str], T], default: str = "", unattended: str = "") -> T:
    """Asks until `read` raises no Problem. `unattended` is the answer once a pipe has ended."""
    prompt = f"{question} [{default}]: " if default else f"{question}: "
    while True:
        try:
            return read(_line(prompt).strip() or default)
        except Problem as problem:
            say(str(problem))
        except NoAnswer:
            if is_attended() or not unattended:
                raise
            return read(unattended)


def password(question: str) -> str:
    """It is not shown, and spaces count."""
    while True:
        try:
            answer = getpass.getpass(f"{question}: ") if is_attended() else _line(f"{question}: ")
            if answer:
                return typed.text(answer)
        except EOFError:
            raise NoAnswer from None
        except UnicodeError:
            say(typed.NOT_TEXT)
        except Problem as problem:
            say(str(problem))


def _line(prompt: str) -> str:
    print(prompt, end="", flush=True)
    line = sys.stdin.buffer.readline() if sys.stdin else b""
    if not is_attended():
        print()
    if not line:
        raise NoAnswer
    return line.decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
