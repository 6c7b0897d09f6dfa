"""The verbs, and how to tell a line that is meant as a command from one that is not."""

import difflib
import re

USAGE = {
    "add": 'add Folder: word, "a phrase", from:someone@example.net',
    "weight": "weight Folder: word = 1.5",
    "more": "more Folder: word",
    "less": "less Folder: word",
    "remove": "remove Folder: word",
    "always": "always Folder: from:someone@example.net & subject:word",
    "never": "never Folder: word",
    "try": "try add Folder: word",
    "undo": "undo 2",
    "history": "history",
    "confirm": "confirm CODE",
    "why": "why words of the subject",
    "forget": "forget words of the subject",
    "keywords": "keywords Folder",
    "folders": "folders",
    "status": "status",
    "help": "help",
    "sweep": "sweep",
    "forward": "forward Folder: me@example.com",
    "discard": "discard Folder",
    "keep": "keep Folder",
    "profile": "profile prototype",
    "use": "use prototype",
    "digest": "digest weekly",
    "pause": "pause",
    "resume": "resume",
    "new": "new address",
}
VOTES = ("add", "weight", "more", "less", "remove")
RULES = ("always", "never")
WITH_KEYWORDS = VOTES + RULES

_WITH_A_WORD_AT_MOST = (
    "undo", "history", "confirm", "folders", "status", "help", "sweep", "profile", "use", "digest",
    "pause", "resume",
)  # fmt: skip
_OTHER_WORDS = {
    "put": "always",
    "move": "always",
    "file": "always",
    "delete": "remove",
    "set": "weight",
}

_FIRST_WORD = re.compile(r"(\w+)(?:[:?!.,]*(?: |$)|\b(?=[\"#]))")
_SMALL_TALK = re.compile(
    r"always (?:yours|at your)|keep (?:up|in touch|well|safe)|more (?:later|soon)|never mind", re.I
)


def split(line: str) -> tuple[str, str]:
    """The first word, in lower case, and the rest."""
    found = _FIRST_WORD.match(line)
    return (found[1].lower(), line[found.end() :].strip()) if found else ("", line)


def nearest(word: str) -> str:
    swapped = [verb for verb in USAGE if sorted(verb) == sorted(word) and verb[0] == word[0]]
    close = swapped or difflib.get_close_matches(word, USAGE, 1, 0.74)
    return _OTHER_WORDS.get(word) or next(iter(close), "")


def is_command(line: str) -> bool:
    """Also true of a misspelt one, which deserves a suggestion."""
    word, rest = split(line)
    if word == "new":
        return difflib.SequenceMatcher(None, rest.lower(), "address").ratio() > 0.7
    if word in _WITH_A_WORD_AT_MOST:  # or a few more, which get advice; but not a sentence
        return len(rest.split()) <= 3 and ":" not in rest
    if word in USAGE:
        return ":" in line or not _SMALL_TALK.match(line)
    return bool(word and nearest(word)) and (":" in rest or len(rest.split()) <= 1)
