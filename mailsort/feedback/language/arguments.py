"""Parse the arguments that follow a command's verb, such as a folder and its keywords.

Each parser reads the rest of a line, or raises Mistake.
"""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mailsort.commands.families.fixes import ADDRESS
from mailsort.commands.folder_names import folders_named
from mailsort.feedback.language import folder_names, periods, spelling
from mailsort.feedback.language.typed import Mistake, Typed
from mailsort.learn.filter import Folder
from mailsort.mail import wire
from mailsort.mail.keyword import ANY_VALUE, FIELDS, Keyword, keyword
from mailsort.mail.words import fold, words

WEIGHT_WORDS = {
    "none": 0.0, "not at all": 0.0, "a bit": 0.4, "a little": 0.4, "very low": 0.2, "low": 0.6,
    "some": 0.8, "medium": 1.0, "normal": 1.0, "high": 1.4, "quite a lot": 1.6, "very high": 1.8,
    "a lot": 2.0,
}  # fmt: skip
_STEPS = re.compile(r"(?:[1-9][0-9]{0,8}(?: #[0-9a-f]{8})?)?")  # links say which entry is newest
_RULE_PARTS = re.compile(r'(?:"[^"]*"|[^"&])+')
_LIST_ITEMS = re.compile(r'(?:"[^"]*"|[^",;、])+')
_NO_SEPARATOR = re.compile(r'^(?:header[ :] ?)?\w[\w.-]* ?: ?|"[^"]*"|<[^<>]*>|://|\d:\d')
_SENDER = re.compile(r"(?:[\w.+=%'-]{0,64}@)?[\w-]+(?:\.[\w-]+)+")
_HEADER_IN_WORDS = re.compile(
    r"^(?:header:? ([\w-]+) (?:is|contains|=) |(?:header:? )?(\w+(?:-\w+)+) ?= ?(?=[^\W\d]))", re.I
)
_REFERENCE = re.compile(r"(?<![^ :])(#[0-9a-f]{8})\.?$", re.I)
_EVERYTHING = ("", "all", "everything", "sorting", "mailsort", "now", "mail")
_LONGEST_DELAY = 365 * 86400

Weighted = dict[Keyword, float | None]


@dataclass(frozen=True)
class Form:
    """What the arguments are read against."""

    verb: str
    usage: str
    folders: Sequence[Folder]

    def mistake(self, why: str = "") -> Mistake:
        return Mistake(f"{why} Write it like this: {self.usage}".strip())


Arguments = Callable[[Form, str], Typed]


def anything(form: Form, _: str) -> Typed:
    """It is passed over."""
    return Typed(form.verb)


def choice(*choices: str) -> Arguments:
    """One of these words, where "" stands for none."""

    def read(form: Form, rest: str) -> Typed:
        verb, text = form.verb, _word(rest)
        if text in choices:
            return Typed(verb, text, text=text)
        close = difflib.get_close_matches(text, choices, 1) or choices
        why = f'{verb} does not take "{text}".' if text else f"{verb} needs a choice."
        raise Mistake(why, *(f"{verb} {one}".strip() for one in close))

    return read


nothing = choice("")


def steps(form: Form, rest: str) -> Typed:
    text = _word(rest)
    if not _STEPS.fullmatch(text):
        raise Mistake(f"{form.verb} takes a number of steps, or nothing.", form.verb)
    return Typed(form.verb, text, text=text)


def code(form: Form, rest: str) -> Typed:
    """Or nothing, for the preview that is being answered."""
    text = _word(rest)
    return Typed(form.verb, text, text=text)


def subject(form: Form, rest: str) -> Typed:
    return Typed(form.verb, rest, text=rest)


def words_to_find(form: Form, rest: str) -> Typed:
    if not words(rest):
        raise form.mistake()
    return subject(form, rest.strip('"'))


def subject_after_any_folder(form: Form, rest: str) -> Typed:
    found = folder_names.leading(rest, form.folders)
    if not found:
        return subject(form, rest)
    named, text = found
    return Typed(form.verb, f"{named.name}: {text}".strip(), named, text=text)


def folder_and_subject(form: Form, rest: str) -> Typed:
    """The subject is left out where the message is forwarded."""
    rest = _without_preposition(form, rest)
    if not (folders_named(rest, form.folders) or ":" in rest):
        _offer_a_colon(form, rest)
    if folders_named(rest, form.folders) or ":" not in rest:
        return folder(form, rest)
    named, text = _folder_and_rest(form, rest)
    return Typed(form.verb, f"{named.name}: {text.strip()}".strip(), named, text=text.strip())


def folder(form: Form, rest: str) -> Typed:
    if not rest:
        raise form.mistake()
    typed = rest if folders_named(rest, form.folders) else rest.rstrip(".!?:")
    named = folder_names.one(typed, form.folders, f"{form.verb} {{}}")
    return Typed(form.verb, folder_names.quoted(named.name), named)


def any_folder(form: Form, rest: str) -> Typed:
    if not folders_named(rest, form.folders) and _word(rest) in _EVERYTHING:
        return Typed(form.verb)
    try:
        return folder(form, _without_preposition(form, rest))
    except Mistake as mistake:
        raise Mistake(str(mistake), *mistake.offers, form.verb) from None


def delay(form: Form, rest: str) -> Typed:
    """Its text is "off", or a number of seconds."""
    text = _word(rest)
    if text == "off":
        return Typed(form.verb, text, text=text)
    seconds = periods.seconds_in("2 days" if text == "on" else text)
    if seconds is None:
        why = f"{form.verb} takes a number of hours, days or weeks, or off."
        raise Mistake(why, f"{form.verb} after 2 days", f"{form.verb} off")
    if seconds > _LONGEST_DELAY:
        raise Mistake("That is more than a year.", f"{form.verb} after 365 days")
    return Typed(form.verb, f"after {periods.period(seconds)}", text=str(seconds))


def senders(form: Form, rest: str) -> Typed:
    """Addresses or domains, or none where a message is forwarded."""
    text = re.sub(r"^(?:(?:all )?(?:e-?)?mail |everything )?from[ :] ?", "", rest, flags=re.I)
    if _word(text) in ("", "this", "it", "sender", "the sender", "this sender"):
        return Typed(form.verb)
    text = re.sub(r"[^<>,;]*<([^<>]*)>", r" \1 ", text)  # Name <address>
    found = []
    for typed in re.findall(r"[^\s,;]+", re.sub(r"(?i) and |from: ?", " ", text)):
        one = keyword(f"from:{typed.strip('!')}")
        if not _SENDER.fullmatch(one.text):
            raise form.mistake(f'"{typed}" is neither a mail address nor a domain.')
        found.append(Keyword("from", one.text if "@" in one.text else f"@{one.text}"))
    if not found:
        raise form.mistake()
    return Typed(form.verb, ", ".join(one.text for one in found), keywords=tuple(found))


def can_be_typed(term: str) -> bool:
    """Whether one of the model's terms would be taken as that keyword."""
    try:
        return [str(one) for one in _weighted(Form("", "", ()), term, False, False)] == [term]
    except Mistake:
        return False


def folder_and_address(form: Form, rest: str) -> Typed:
    spelt = rest if ":" in rest else re.sub(r" to (?=\S+$)", ": ", rest, flags=re.I)
    named, target = _folder_and_rest(form, spelt)
    address = target.rpartition("<")[2].strip('>." ').removeprefix("mailto:").lower()
    if not ADDRESS.fullmatch(address) or target.count("@") > 1:
        raise form.mistake(f'"{target}" is not one mail address.')
    return Typed(form.verb, f"{named.name}: {address}", named, text=address)


def keywords(form: Form, rest: str) -> Typed:
    return _with_keywords(form, rest, is_rule=False, may_weigh=False)


def keywords_with_any_weights(form: Form, rest: str) -> Typed:
    return _with_keywords(form, rest, is_rule=False, may_weigh=True)


def keywords_with_weights(form: Form, rest: str) -> Typed:
    parsed = keywords_with_any_weights(form, rest)
    if None in parsed.weights:
        raise form.mistake("A weight is missing.")
    return parsed


def rule(form: Form, rest: str) -> Typed:
    """A message's reference may follow. With that, or a forward, keywords may be left out."""
    rest = _without_preposition(form, rest)
    found = _REFERENCE.search(rest)
    name = found[1].lower() if found else ""
    rest = rest[: found.start()].rstrip() if found else rest
    is_a_name = ":" not in rest.rstrip(":") and not folder_names.without_a_colon(rest, form.folders)
    if is_a_name or folders_named(rest.rstrip(":."), form.folders):
        parsed = folder(form, rest)
        said = f"{parsed.said}: {name}" if name else parsed.said
    else:
        parsed = _with_keywords(form, rest, is_rule=True, may_weigh=False)
        said = f"{parsed.said} {name}".strip()
    return replace(parsed, said=said, text=name)


def _without_preposition(form: Form, rest: str) -> str:
    """`belongs in Work`, unless a folder's name starts so."""
    if folders_named(rest.rstrip(".!?"), form.folders) or folder_names.leading(rest, form.folders):
        return rest
    return re.sub(r"^(?:in|into|to) (?:(?:the|my) )?", "", rest, flags=re.I)


def _offer_a_colon(form: Form, rest: str) -> None:
    if found := folder_names.without_a_colon(rest, form.folders):
        why = str(form.mistake("A colon must follow the folder."))
        raise Mistake(why, f"{form.verb} {found[0].name}: {found[1]}")


def _word(rest: str) -> str:
    return re.sub(r",? ?(?:please|thanks|thank you)$", "", fold(rest).strip(".!?\"' "))


def _folder_and_rest(form: Form, rest: str) -> tuple[Folder, str]:
    if found := folder_names.leading(rest, form.folders):
        return found
    name, colon, items = rest.partition(":")
    if not folders_named(name, form.folders):
        _offer_a_colon(form, rest)
    if not (colon and name.strip()):
        raise form.mistake("A folder and a colon must come first.")
    again = f"{form.verb} {{}}: {items.strip()}"
    return folder_names.one(name.strip(), form.folders, again), items


def _with_keywords(form: Form, rest: str, is_rule: bool, may_weigh: bool) -> Typed:
    named, text = _folder_and_rest(form, rest)
    weighted = _weighted(form, text, is_rule, may_weigh)
    items = spelling.weighted(weighted.items())
    said = f"{named.name}: {(' & ' if is_rule else ', ').join(items)}"
    return Typed(form.verb, said, named, tuple(weighted), tuple(weighted.values()))


def _weighted(form: Form, text: str, is_rule: bool, may_weigh: bool) -> Weighted:
    if text.count('"') % 2:
        raise Mistake("A quotation mark is not closed.")
    text = re.sub(r"(= ?\d),(\d)", r"\1.\2", text)  # a decimal comma
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", " ", text)  # thousands
    unquoted = re.sub(r'"[^"]*"', "", text).rstrip(",;、 ")
    if is_rule and re.search("[,;、]", unquoted):
        raise Mistake("In a rule, join with & what must all match. For either, send two rules.")
    weighted: Weighted = {}
    for item in (_RULE_PARTS if is_rule else _LIST_ITEMS).findall(text):
        typed, given = item.strip(), None
        if is_rule:
            typed = _HEADER_IN_WORDS.sub(r"header:\1\2:", typed)
        if equals := re.fullmatch(r'(.*?)=((?: ?"[^"]*"|[^"=@]*)\.?)', typed):
            if not may_weigh:
                raise form.mistake(f"{form.verb} takes no weight.")
            typed, given = equals[1], _weight(equals[2])
        if typed:
            weighted[one_keyword(typed)] = given
        if given is not None:  # "a, b = 2" sets both
            weighted = {word: given if w is None else w for word, w in weighted.items()}
    if not weighted:
        raise form.mistake("No keyword is named.")
    return weighted


def one_keyword(typed: str) -> Keyword:
    found = keyword(typed)
    if found.field.startswith(wire.OWN_PREFIX):
        raise Mistake("Any sender can write X-Mailsort headers, so they count for nothing.")
    if field := re.match(r"([a-z]+) ?:(?!/)", fold(typed)):
        if not found.field:
            known = ", ".join(f"{name}:" for name in FIELDS)
            raise Mistake(
                f"{field[1]}: is not a field. The fields are {known} and any header, like"
                " X-Priority:1 or header:Name:value. Put a phrase in quotes."
            )
    elif ADDRESS.fullmatch(typed.strip("<>. ")):
        address = typed.strip("<>. ")
        raise Mistake(
            f'Write from:{address} or to:{address}, or "{address}" to find it in the text.'
        )
    outside = _NO_SEPARATOR.sub("", fold(typed))
    if ":" in outside or ("@" in outside and " " in outside.strip()):
        raise Mistake(
            f"{typed} is more than one keyword. Put a comma between keywords, & between the parts"
            " of a rule, and each command on its own line."
        )
    if len(found.text) == 1 and re.search(r"\w[+#]", typed):
        raise Mistake(f"Only letters and digits are matched, so {typed} would match every {found}.")
    if found.is_in_a_header and not found.text:
        anything = Keyword(found.field, ANY_VALUE)
        raise Mistake(f"{typed} needs a value. For any value, write {anything}")
    if not found.text.strip("@.") or set(found.text) & set('",;&'):
        raise Mistake(f"{typed} has no word or address to look for.")
    return found


def _weight(typed: str) -> float:
    text = fold(typed).strip("\"' ").rstrip(".")
    if text in WEIGHT_WORDS:
        return WEIGHT_WORDS[text]
    if re.fullmatch(r"[0-9]*\.?[0-9]+", text) and float(text) <= 2:
        return round(float(text), 2)
    raise Mistake(f'A weight is from 0 to 2, or in words from "a bit" to "a lot", not "{text}".')
