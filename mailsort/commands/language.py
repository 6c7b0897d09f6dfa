"""Parse one line into a command. A line that is wrong raises Refused, and changes nothing."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mailsort import limits
from mailsort.commands import places, verbs
from mailsort.commands.refused import Refused
from mailsort.learn.filter import Folder
from mailsort.mail.keyword import FIELDS, Keyword, keyword
from mailsort.mail.words import fold

WEIGHT_WORDS = {
    "none": 0.0, "not at all": 0.0, "a bit": 0.4, "a little": 0.4, "very low": 0.2, "low": 0.6,
    "some": 0.8, "medium": 1.0, "normal": 1.0, "high": 1.4, "quite a lot": 1.6, "very high": 1.8,
    "a lot": 2.0,
}  # fmt: skip
_CHOICES = {
    "profile": ("", "prototype", "linear", "rules"),
    "use": ("prototype", "linear", "rules", "default"),
    "digest": ("daily", "weekly", "off"),
    "new": ("address",),
    **dict.fromkeys(("folders", "status", "sweep", "pause", "resume"), ("",)),
}
_STEPS = re.compile(r"(?:[1-9][0-9]{0,8}(?: #[0-9a-f]{8})?)?")  # links say which lesson is newest
_ADDRESS = re.compile(r"[\w.+=%'-]{1,64}@[\w-]+(?:\.[\w-]+)+")


@dataclass(frozen=True)
class Command:
    verb: str
    folder: Folder | None = None
    keywords: tuple[Keyword, ...] = ()
    weights: tuple[float | None, ...] = ()  # beside the keywords
    text: str = ""  # any other argument
    trial: bool = False

    def __str__(self) -> str:
        """What was understood. It parses to the same command."""
        items = (
            str(word) + ("" if weight is None else f" = {weight:g}")
            for word, weight in zip(self.keywords, self.weights, strict=True)
        )
        rest = (" & " if self.verb in verbs.RULES else ", ").join(items) or self.text
        place = (self.folder.name + ":" * bool(rest or self.verb == "why")) if self.folder else ""
        return " ".join(filter(None, ["try" * self.trial, self.verb, place, rest]))


def parse(line: str, folders: Sequence[Folder]) -> Command:
    if len(line) > limits.COMMAND_CHARS:
        raise Refused(f"A command may have {limits.COMMAND_CHARS:,} characters. Split it up.")
    verb, rest = verbs.split(line)
    if verb not in verbs.USAGE:
        if close := verb and verbs.nearest(verb):
            raise Refused(
                f'"{verb}" is not a command. Did you mean {close}?', f"{close} {rest}".strip()
            )
        raise Refused("That is not a command.", "help")
    if verb == "try":
        if not rest or verbs.split(rest)[0] == "try":
            raise _usage(verb)
        return replace(parse(rest, folders), trial=True)
    if verb in verbs.WITH_KEYWORDS:
        folder, items = _folder_and_rest(verb, rest, folders)
        return Command(verb, folder, *_keywords(verb, items))
    if verb == "forward":
        return _forward(rest, folders)
    if verb in ("discard", "keep") or (verb == "keywords" and rest):
        if not rest:
            raise _usage(verb)
        exact = places.named(rest, folders)
        return Command(
            verb, places.one(rest if exact else rest.rstrip(".!?:"), folders, f"{verb} {{}}")
        )
    if verb == "why" and (found := places.leading(rest, folders)):
        return Command(verb, found[0], text=found[1])
    return Command(verb, text=rest if verb in ("why", "forget") else _argument(verb, rest))


def _usage(verb: str, why: str = "") -> Refused:
    return Refused(f"{why} Write it like this: {verbs.USAGE[verb]}".strip())


def _argument(verb: str, rest: str) -> str:
    text = re.sub(r",? ?(?:please|thanks|thank you)$", "", fold(rest).strip(".!?\"' "))
    if verb in _CHOICES and text not in _CHOICES[verb]:
        close = difflib.get_close_matches(text, _CHOICES[verb], 1) or _CHOICES[verb]
        offers = (f"{verb} {choice}".strip() for choice in close)
        raise Refused(
            f'{verb} does not take "{text}".' if text else f"{verb} needs a choice.", *offers
        )
    if verb in ("undo", "history") and not _STEPS.fullmatch(text):
        raise Refused(f"{verb} takes a number of steps, or nothing.", verb)
    if verb == "confirm" and not text:
        raise _usage(verb, "The code is in the reply that asked you to confirm.")
    return "" if verb == "help" else text


def _forward(rest: str, folders: Sequence[Folder]) -> Command:
    spelt = rest if ":" in rest else re.sub(r" to (?=\S+$)", ": ", rest, flags=re.I)
    folder, target = _folder_and_rest("forward", spelt, folders)
    address = target.rpartition("<")[2].strip('>." ').removeprefix("mailto:").lower()
    if not _ADDRESS.fullmatch(address) or target.count("@") > 1:
        raise _usage("forward", f'"{target}" is not one mail address.')
    return Command("forward", folder, text=address)


def _folder_and_rest(verb: str, rest: str, folders: Sequence[Folder]) -> tuple[Folder, str]:
    if found := places.leading(rest, folders):
        return found
    name, colon, items = rest.partition(":")
    if not (colon and name.strip()):
        raise _usage(verb, "A folder and a colon must come first.")
    return places.one(name.strip(), folders, f"{verb} {{}}: {items.strip()}"), items


def _keywords(verb: str, text: str) -> tuple[tuple[Keyword, ...], tuple[float | None, ...]]:
    if text.count('"') % 2:
        raise Refused("A quotation mark is not closed.")
    text = re.sub(r"(= ?\d),(\d)", r"\1.\2", text)  # a decimal comma
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", " ", text)  # thousands
    is_rule = verb in verbs.RULES
    unquoted = re.sub(r'"[^"]*"', "", text).rstrip(",;、 ")
    if is_rule and re.search("[,;、]", unquoted):
        raise Refused("In a rule, join with & what must all match. For either, send two rules.")
    weighted: dict[Keyword, float | None] = {}
    for item in re.findall(r'(?:"[^"]*"|[^"&])+' if is_rule else r'(?:"[^"]*"|[^",;、])+', text):
        typed, given = item.strip(), None
        if equals := re.fullmatch(r'(.*?)=((?: ?"[^"]*"|[^"=@]*)\.?)', typed):
            typed, given = equals[1], _weight(verb, equals[2])
        if typed:
            weighted[_keyword(typed)] = given
        if given is not None:  # "a, b = 2" sets both
            weighted = {word: given if w is None else w for word, w in weighted.items()}
    if not weighted or (verb == "weight" and None in weighted.values()):
        raise _usage(verb, "A weight is missing." if weighted else "No keyword is named.")
    return tuple(weighted), tuple(weighted.values())


def _keyword(typed: str) -> Keyword:
    if field := re.match(r"([a-z]+) ?:(?!/)", fold(typed)):
        if field[1] not in FIELDS:
            known = ", ".join(f"{name}:" for name in FIELDS)
            raise Refused(
                f"{field[1]}: is not a field. The fields are {known}. Put a phrase in quotes."
            )
    elif _ADDRESS.fullmatch(typed.strip("<>. ")):
        address = typed.strip("<>. ")
        raise Refused(
            f'Write from:{address} or to:{address}, or "{address}" to find it in the text.'
        )
    outside = re.sub(r'^\w+ ?: ?|"[^"]*"|<[^<>]*>|://|\d:\d', "", fold(typed))
    if ":" in outside or ("@" in outside and " " in outside.strip()):
        raise Refused(
            f"{typed} is more than one keyword. Put a comma between keywords, & between the parts"
            " of a rule, and each command on its own line."
        )
    found = keyword(typed)
    if len(found.text) == 1 and re.search(r"\w[+#]", typed):
        raise Refused(f"Only letters and digits are matched, so {typed} would match every {found}.")
    if not found.text.strip("@.") or set(found.text) & set('",;&'):
        raise Refused(f"{typed} has no word or address to look for.")
    return found


def _weight(verb: str, typed: str) -> float:
    text = fold(typed).strip("\"' ").rstrip(".")
    if verb not in ("add", "weight"):
        raise _usage(verb, f"{verb} takes no weight.")
    if text in WEIGHT_WORDS:
        return WEIGHT_WORDS[text]
    if re.fullmatch(r"[0-9]*\.?[0-9]+", text) and float(text) <= 2:
        return round(float(text), 2)
    raise Refused(f'A weight is from 0 to 2, or in words from "a bit" to "a lot", not "{text}".')
