"""Match a name to a user's folders, allowing for letter case, quotes and other separators."""

import re
from collections.abc import Sequence

from mailsort.learn.filter import Folder
from mailsort.mail.words import fold

_STRAIGHT = str.maketrans("“”„‟«»‘’‚", '""""""\'\'\'', "`*")


def spelling(name: str) -> str:
    """The same for all ways to write one name."""
    plain = fold(name).translate(_STRAIGHT).strip("\"' ")
    return re.sub(r" ?[/.\\] ?", "/", " ".join(plain.split()))


def folders_named(name: str, folders: Sequence[Folder]) -> list[Folder]:
    """By its exact name, or else in any letter case, or else by its last levels."""
    wanted = spelling(name)
    return (
        [f for f in folders if f.name == name.strip()]
        or [f for f in folders if wanted in (spelling(f.name), "inbox/" + spelling(f.name))]
        or [f for f in folders if spelling(f.name).endswith("/" + wanted)]
    )
