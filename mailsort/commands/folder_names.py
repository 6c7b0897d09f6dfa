"""Find the folder that a user means."""

import difflib
import re
from collections.abc import Sequence

from mailsort.commands.command import Refused
from mailsort.learn.filter import DESTINATIONS, Folder
from mailsort.mail.words import fold

_STRAIGHT = str.maketrans("“”„‟«»‘’‚", '""""""\'\'\'', "`*")


def _spelling(name: str) -> str:
    plain = fold(name).translate(_STRAIGHT).strip("\"' ")
    return re.sub(r" ?[/.\\] ?", "/", " ".join(plain.split()))


def quoted(name: str) -> str:
    """As it must stand alone after a verb, for the line not to be taken for prose."""
    return f'"{name}"' if len(name.split()) > 2 or ":" in name else name


def named(typed: str, folders: Sequence[Folder]) -> list[Folder]:
    """By its exact name, or else in any letter case, or else by its last levels."""
    wanted = _spelling(typed)
    return (
        [f for f in folders if f.name == typed.strip()]
        or [f for f in folders if wanted in (_spelling(f.name), "inbox/" + _spelling(f.name))]
        or [f for f in folders if _spelling(f.name).endswith("/" + wanted)]
    )


def close_to(typed: str, folders: Sequence[Folder]) -> list[Folder]:
    """The destinations that it may be a misspelling of."""
    places = [folder for folder in folders if folder.kind in DESTINATIONS]
    names = {_spelling(folder.name.rpartition("/")[2]): folder for folder in places}
    names |= {_spelling(folder.name): folder for folder in places}
    close = difflib.get_close_matches(_spelling(typed), names, 3)
    return list(dict.fromkeys(names[name] for name in close))


def one(typed: str, folders: Sequence[Folder], form: str) -> Folder:
    """`form` is the command, with {} where the folder stands."""
    places = [folder for folder in folders if folder.kind in DESTINATIONS]
    found = named(typed, folders)
    choices = sorted((folder for folder in found if folder in places), key=lambda f: f.name)
    if len(choices) == 1:
        return choices[0]
    if choices:
        why = f'"{typed}" could mean {" or ".join(folder.name for folder in choices)}.'
    elif found:
        raise Refused(f"mailsort never files mail in {found[0].name}.", "folders")
    else:
        choices = close_to(typed, folders)
        advice = "Create it in your mail client first."
        if choices:
            advice = f"Did you mean {' or '.join(folder.name for folder in choices)}?"
        why = f'You have no folder "{typed}". {advice}'
    names = [quoted(f.name) if form.endswith("{}") else f.name for f in choices]
    raise Refused(why, *[form.replace("{}", name, 1) for name in names] or ["folders"])


def leading(rest: str, folders: Sequence[Folder]) -> tuple[Folder, str] | None:
    """The longest name before a colon wins, since a name may have colons of its own."""
    places = [folder for folder in folders if folder.kind in DESTINATIONS]
    for colon in reversed([*re.finditer(":", rest)][:5]):
        if len(found := named(rest[: colon.start()], places)) == 1:
            return found[0], rest[colon.end() :].strip()
    return None


def without_a_colon(rest: str, folders: Sequence[Folder]) -> tuple[Folder, str] | None:
    """The folder that the first words name, and what follows them."""
    for space in reversed([*re.finditer(" ", rest)][:5]):
        if found := leading(f"{rest[: space.start()]}:", folders):
            return found[0], rest[space.end() :]
    return None
