"""Find the folder that a user means."""

import difflib
import re
from collections.abc import Sequence

from mailsort.commands.folder_names import folders_named, spelling
from mailsort.feedback.language.typed import Mistake
from mailsort.learn.filter import DESTINATIONS, Folder


def quoted(name: str) -> str:
    """As it must stand alone after a verb, for the line not to be taken for prose."""
    return f'"{name}"' if len(name.split()) > 2 or ":" in name else name


def close_to(typed: str, folders: Sequence[Folder]) -> list[Folder]:
    """The destinations that it may be a misspelling of."""
    places = [folder for folder in folders if folder.kind in DESTINATIONS]
    names = {spelling(folder.name.rpartition("/")[2]): folder for folder in places}
    names |= {spelling(folder.name): folder for folder in places}
    close = difflib.get_close_matches(spelling(typed), names, 3)
    return list(dict.fromkeys(names[name] for name in close))


def one(typed: str, folders: Sequence[Folder], form: str) -> Folder:
    """`form` is the command, with {} where the folder stands."""
    places = [folder for folder in folders if folder.kind in DESTINATIONS]
    found = folders_named(typed, folders)
    choices = sorted((folder for folder in found if folder in places), key=lambda f: f.name)
    if len(choices) == 1:
        return choices[0]
    if choices:
        why = f'"{typed}" could mean {" or ".join(folder.name for folder in choices)}.'
    elif found:
        raise Mistake(f"mailsort never files mail in {found[0].name}.", "folders")
    else:
        choices = close_to(typed, folders)
        advice = "Create it in your mail client first."
        if choices:
            advice = f"Did you mean {' or '.join(folder.name for folder in choices)}?"
        why = f'You have no folder "{typed}". {advice}'
    names = [quoted(f.name) if form.endswith("{}") else f.name for f in choices]
    raise Mistake(why, *[form.replace("{}", name, 1) for name in names] or ["folders"])


def leading(rest: str, folders: Sequence[Folder]) -> tuple[Folder, str] | None:
    """The longest name before a colon wins, since a name may have colons of its own."""
    places = [folder for folder in folders if folder.kind in DESTINATIONS]
    for colon in reversed([*re.finditer(":", rest)][:5]):
        if len(found := folders_named(rest[: colon.start()], places)) == 1:
            return found[0], rest[colon.end() :].strip()
    return None


def without_a_colon(rest: str, folders: Sequence[Folder]) -> tuple[Folder, str] | None:
    """The folder that the first words name, and what follows them."""
    for space in reversed([*re.finditer(" ", rest)][:5]):
        if found := leading(f"{rest[: space.start()]}:", folders):
            return found[0], rest[space.end() :]
    return None
