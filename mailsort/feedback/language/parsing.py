"""Parse one line into a verb and its arguments, and tell command lines from ordinary prose."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace

from mailsort import limits
from mailsort.commands.folder_names import folders_named
from mailsort.feedback.language import arguments, folder_names, phrases
from mailsort.feedback.language.typed import Mistake, Typed
from mailsort.feedback.language.verbs import REPORTS, VERBS
from mailsort.learn.filter import Folder

_OTHER_WORDS = {
    "put": "always",
    "move": "always",
    "file": "always",
    "delete": "remove",
    "set": "weight",
}
_FIRST_WORD = re.compile(r"(\w+)(?:[:?!.,]*(?: |$)|\b(?=[\"#]))")
_SMALL_TALK = re.compile(
    r"always (?:yours|at your)|keep (?:up|in touch|well|safe)|more (?:later|soon)|never mind"
    r"|drop (?:me|us|by|in|round)\b|suggest (?:we|you|that|a|to)\b",
    re.I,
)
_ALIKE = 0.74  # by difflib: one wrong letter in four


def parse(line: str, folders: Sequence[Folder]) -> Typed:
    """Raises Mistake."""
    if len(line) > limits.COMMAND_CHARS:
        raise Mistake(f"A command may have {limits.COMMAND_CHARS:,} characters. Split it up.")
    word, rest = split(line, folders)
    if word in ("move", "put", "file") and not folder_names.leading(rest, folders):
        raise Mistake(
            "Write it like this: move from:someone@example.net to Folder, or for one message:"
            " move words of the subject to Folder"
        )
    if word not in VERBS:
        if word and (close := nearest(word)):
            why = f'"{word}" is not a command. Did you mean {close}?'
            raise Mistake(why, f"{close} {rest}".strip())
        raise Mistake("That is not a command.", "help")
    form = arguments.Form(word, VERBS[word].usage, folders)
    if word != "try":
        return VERBS[word].arguments(form, rest)
    if not rest or split(rest)[0] == "try":
        raise form.mistake()
    return replace(parse(rest, folders), is_tried=True)


def split(line: str, folders: Sequence[Folder] = ()) -> tuple[str, str]:
    """The first word, in lower case, and the rest. A phrase is read as its command."""
    line = phrases.meant(line, folders) if len(line) <= limits.COMMAND_CHARS else line
    found = _FIRST_WORD.match(line)
    return (found[1].lower(), line[found.end() :].strip()) if found else ("", line)


def nearest(word: str) -> str:
    swapped = [verb for verb in VERBS if sorted(verb) == sorted(word) and verb[0] == word[0]]
    close = swapped or difflib.get_close_matches(word, VERBS, 1, _ALIKE)
    return _OTHER_WORDS.get(word) or next(iter(close), "")


def starts_with_a_verb(line: str) -> bool:
    return split(line)[0] in VERBS


def only_reads(line: str) -> bool:
    word, rest = split(line)
    return (
        word in REPORTS
        or word not in VERBS
        or (word == "digest" and rest.lower().startswith("now"))
    )


def is_rule(line: str) -> bool:
    return starts_with_a_verb(line) and VERBS[split(line)[0]].arguments is arguments.rule


def is_a_bare_answer(line: str) -> bool:
    """A yes or a no, without a code."""
    return split(line) in (("confirm", ""), ("cancel", ""))


def is_about_a_forward(line: str) -> bool:
    """Whether it makes sense as the subject of a mail that forwards a message."""
    word, rest = split(line)
    return word in ("why", "forget") or (word in ("always", "belongs") and ":" not in rest)


def is_command(line: str, folders: Sequence[Folder] = ()) -> bool:
    """Also true of a misspelt one, which deserves a suggestion."""
    word, rest = split(line)
    takes_a_folder = word in VERBS and VERBS[word].arguments is arguments.any_folder
    if takes_a_folder and folders_named(rest.rstrip("."), folders):
        return True
    if word == "new":  # so common a word that what follows must be nearly right
        return difflib.SequenceMatcher(None, rest.lower(), "address").ratio() > 0.7
    if word in ("block", "unblock"):  # a postal address may start so
        return bool(re.search(r"@|\w\.[^\W\d]{2}", rest) or re.fullmatch(r"\D{0,15}", rest))
    if word == "find" and re.match(r"(?:us|me|out)\b", rest, re.I):  # as a firm's signature has it
        return False
    if word not in VERBS:
        return bool(word and nearest(word)) and (":" in rest or len(rest.split()) <= 1)
    if (most := VERBS[word].most_words) is not None and not re.fullmatch(r'".+"', rest):
        return len(rest.split()) <= most and ":" not in rest
    return ":" in line or not _SMALL_TALK.match(line)
