"""What one check found."""

from typing import Literal, NamedTuple

REWIRE = "Run `mailsort init`, and the lines that it prints."


class Finding(NamedTuple):
    status: Literal["ok", "note", "FAIL"]
    what: str
    fix: str = ""


def expect(holds: object, good: str, bad: str, fix: str) -> Finding:
    return Finding("ok", good) if holds else Finding("FAIL", bad, fix)
