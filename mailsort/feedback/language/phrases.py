"""Translate everyday phrases into commands: "yes" means `confirm`, and "stop" means `pause`."""

import re
from collections.abc import Sequence

from mailsort.commands.folder_names import folders_named
from mailsort.learn.filter import Folder

_COURTESY = re.compile(r"(?:[ ,.!]+(?:please|thanks|thank you|thx))*[ .!]*$", re.I)
_YES = (
    r"y|yes|yeah|yep|ok|okay|sure|confirm|confirmed|i confirm|go ahead|do it|please do|looks good"
    r"|ja|oui|sí"
)
_MY_MAIL = r"(?: (?:my |all |the )?(?:e-?)?mails?)?"
_WHOLE_LINES = [
    (re.compile(pattern, re.I), meant)
    for pattern, meant in (
        (rf"(?:{_YES})(?:[ ,.!]+(?:{_YES})){{0,2}}", "confirm"),
        (r"no|nope|don't", "cancel"),
        (r"(?:stop|no more) (?:the )?digests?", "digest off"),
        (r"stop tidy(?:ing)?", "tidy off"),
        (r"stop (?:forwarding|discarding) (.+)", r"keep \1"),
        (rf"stop (?:sorting|filing|moving){_MY_MAIL} (?:in|into|to) (.+)", r"pause \1"),
        (rf"stop(?: it| now| all| everything| (?:sorting|filing|moving){_MY_MAIL})?", "pause"),
        (r"unpause", "resume"),
        (r"start(?: again| now| sorting)?|(?:switch|turn) (?:it |me )?on|opt[ -]?in", "start"),
        (r"stop (\S+)", r"pause \1"),
        (r"unpause (.+)", r"resume \1"),
        (r"(?:this|that|it)(?: one| e?-?mail| message)? (belongs .+)", r"\1"),
        (r"what (?:did you move|was moved|have you moved)\??", "recent"),
    )
]
_MOVE = re.compile(r"(?:(always|never) )?(move|put|file) (.+ (?:to|in|into|under) .+)", re.I)
_PREPOSITION = re.compile(r"(?= (?:to|in|into|under) (.+))", re.I)
_THE_FOLDER = re.compile(r"(?:(?:the|my) )?(?:folder )?(.+?)(?: folder)?", re.I)
_POINTS = re.compile(r"(?:this|that|it)(?: one| e?-?mail| message)?(?: back)?", re.I)
_MAIL_WITH = re.compile(
    r"(?:(?:all|any|new|future) )*(?:e?-?mails?|messages?|everything|anything|all)? ?"
    r"\b(from|with|about|containing) (?!:)(.+)",
    re.I,
)
_FIELD = re.compile(r"(?:from|to|subject|list|header|\w+(?:-\w+)+) ?:", re.I)
_SENDER = re.compile(r"\S*@\S+")


def meant(line: str, folders: Sequence[Folder] = ()) -> str:
    """The line itself, if it is no such phrase. The verb does not depend on `folders`."""
    plain = _COURTESY.sub("", line) if len(line) < 300 else line
    for pattern, command in _WHOLE_LINES:
        if found := pattern.fullmatch(plain):
            return found.expand(command)
    found = _MOVE.fullmatch(plain)
    return (_move(found, folders) if found else "") or line


def _move(found: re.Match[str], folders: Sequence[Folder]) -> str:
    """`move from:bob@example.net to Work` is a rule, and `move march invoice to Work` one move."""
    rule_verb, verb, rest = (found[1] or "").lower(), found[2].lower(), found[3]
    what, folder = _what_and_where(rest, folders)
    if _POINTS.fullmatch(what):
        return f"{rule_verb or 'belongs'} {folder}"
    if described := _MAIL_WITH.fullmatch(what):
        field = "from:" if described[1].lower() == "from" else ""
        return f"{rule_verb or 'always'} {folder}: {field}{described[2]}"
    if _SENDER.fullmatch(what) and not _FIELD.match(what):
        what = f"from:{what}"
    if rule_verb or _FIELD.match(what):
        return f"{rule_verb or 'always'} {folder}: {what}"
    return f"belongs {folder}: {what.removesuffix(' back')}" if verb == "move" else ""


def _what_and_where(rest: str, folders: Sequence[Folder]) -> tuple[str, str]:
    """Either may hold a "to" of its own, so the split is where a folder's name follows."""
    splits = []
    for found in _PREPOSITION.finditer(rest):
        bare = _THE_FOLDER.fullmatch(found[1])
        splits += [(rest[: found.start()], name) for name in (found[1], bare[1] if bare else "")]
    return next((one for one in splits if folders_named(one[1], folders)), splits[-1])
