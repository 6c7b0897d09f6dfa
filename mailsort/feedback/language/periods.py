"""Spans of time, as people write them."""

import re

_NUMBER_WORDS = {
    "a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7,
    "ten": 10,
}  # fmt: skip
_PERIODS = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
_UNITS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "month": 30 * 86400}
_DELAY = re.compile(
    rf"(?:up )?(?:after:? |in )?({'|'.join(_NUMBER_WORDS)}|[0-9]{{1,9}}(?:[.,][0-9]{{1,2}})?) ?"
    r"(?:(s)(?:ec|econd)?|(min)(?:ute)?|(h)(?:r|our)?|(d)(?:ay)?|(w)(?:eek)?|(month))s?"
)


def seconds_in(text: str) -> int | None:
    """Of `after 2 days`, `a week` or `36h`, in small letters."""
    if not (found := _DELAY.fullmatch(text)):
        return None
    number = _NUMBER_WORDS.get(found[1]) or float(found[1].replace(",", "."))
    return round(number * _UNITS[next(filter(None, found.groups()[1:]))])


def period(seconds: int) -> str:
    """In words that `seconds_in` reads."""
    size, unit = next((s, u) for s, u in _PERIODS if seconds % s == 0)
    return f"{seconds // size} {unit}{'' if seconds == size else 's'}"
