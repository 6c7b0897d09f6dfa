"""Know the lines that people and their phones put under a mail."""

import re

_SIGN_OFF = re.compile(
    r"(?:(?:many )?thanks?(?: you)?|thx|cheers|(?:best|kind|warm)?\s?(?:regards|wishes)|best|yours"
    r"|sincerely|bye|danke|(?:\w+ ){0,2}gr(?:u|ü|ue)(?:ß|ss)e?n?|merci|cordialement|gracias"
    r"|(?:\w+ )?(?:saludos?|saluti|groet(?:en|jes)?|hilsen|hälsningar)|grazie|obrigad[oa]"
    r"|pozdrawiam|спасибо|с уважением)(?:\W*$|, \w+\W*$)"
    r"|(?:lg|vg|mfg|mvh|br|cdlt)(?:,? \w+)?\W*$|sent (?:from|with|via) |get outlook",
    re.I,
)
_DEVICE = re.compile(r"(?<![A-Za-z])(?:iPhone|iPad|Android|Galaxy|Outlook|BlackBerry)(?![a-z])")
_POSTSCRIPT = re.compile(r"p\.? ?s\b", re.I)
_CONTACT = re.compile(r"https?://|\bwww\.|(?<![\w-])[+(0][\d ()/.-]{7,}\d")
_SYNTAX = re.compile(r'[:&="]|,.*,')
_MOST_WORDS_IN_A_NAME = 4


def is_sign_off(line: str) -> bool:
    return bool(_SIGN_OFF.match(line))


def is_postscript(line: str) -> bool:
    return bool(_POSTSCRIPT.match(line))


def names_a_device(line: str) -> bool:
    """Like "Von meinem iPhone gesendet". A phone's name is the same in every language."""
    is_more = bool(_DEVICE.sub("", line).strip(" ,."))
    return bool(_DEVICE.search(line)) and is_more and not (_SYNTAX.search(line) or line[-1] == ",")


def has_contact_details(line: str) -> bool:
    return bool(_CONTACT.search(line))


def starts_with_a_name(line: str) -> bool:
    """A few words, of which the first and the last do not start small, before any title or firm."""
    name = re.split(r" ?[,|•·] ", line.lstrip("/~-–— "))[0]
    parts = name.split()
    is_short = 0 < len(parts) <= _MOST_WORDS_IN_A_NAME and not line.endswith((",", ":", "!"))
    return is_short and all(w[0].isalpha() and not w[0].islower() for w in (parts[0], parts[-1]))
