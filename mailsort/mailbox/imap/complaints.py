"""Classify an IMAP server's error, for example as temporary, a rate limit or a wrong password.

Response codes are RFC 5530's, but many servers give only text. No I/O.
"""

import re
from typing import NamedTuple

_SUGGESTED = re.compile(r"backoff time: *(\d+) *milli", re.I)
_FOR_TODAY = re.compile(r"BYE \[OVERQUOTA\]|bandwidth limit|exceeded .*(command|bandwidth)", re.I)
_SLOW_DOWN = re.compile(r"\[THROTTLED\]|throttl|slow down|rate limit|too many (?!login fail)", re.I)
_PASSING_CODE = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]", re.I)
_PASSING = re.compile(rf"{_PASSING_CODE.pattern}|try again", re.I)
_WRONG_LOGIN = re.compile(r"(authentication|authorization|login) ?fail|password|credential", re.I)
_NO_SUCH_WAY = re.compile(r"\bBAD\b|unsupported|not supported|disabled|unknown command", re.I)

# Where the server does not say. Gmail's daily limit lasts from an hour to a day.
_SLOW_DOWN_SECONDS, _FOR_TODAY_SECONDS = 30, 3600


class Rest(NamedTuple):
    seconds: float
    is_a_guess: bool = True


def rest_asked_for(said: str) -> Rest | None:
    if suggested := _SUGGESTED.search(said):
        return Rest(int(suggested[1][:12]) / 1000, is_a_guess=False)
    if _FOR_TODAY.search(said):
        return Rest(_FOR_TODAY_SECONDS)
    return Rest(_SLOW_DOWN_SECONDS) if _SLOW_DOWN.search(said) else None


def may_pass(said: str) -> bool:
    return bool(_PASSING.search(said))


def login_may_pass(said: str, has_hung_up: bool) -> bool:
    """In doubt it was refused, and so is not tried again soon."""
    if _PASSING_CODE.search(said):
        return True
    return not _WRONG_LOGIN.search(said) and bool(
        has_hung_up or may_pass(said) or rest_asked_for(said)
    )


def refuses_the_mechanism(said: str) -> bool:
    """And so has not looked at the password."""
    return bool(_NO_SUCH_WAY.search(said)) and not _WRONG_LOGIN.search(said)
