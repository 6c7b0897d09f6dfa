"""Recognise sign-offs and signatures, such as "Sent from my iPhone", which are not commands."""

import re

from mailsort.mail.words import words

_SIGN_OFF = re.compile(
    r"(?:(?:many )?thanks?(?: you)?|thx|cheers|(?:best|kind|warm)?\s?(?:regards|wishes)|best|yours"
    r"|sincerely|bye|danke|(?:\w+ ){0,2}gr(?:u|ü|ue)(?:ß|ss)e?n?|merci|cordialement|gracias"
    r"|(?:\w+ )?(?:saludos?|saluti|groet(?:en|jes)?|hilsen|hälsningar)|grazie|obrigad[oa]"
    r"|pozdrawiam|спасибо|с уважением)(?:\W*$|, \w+\W*$)"
    r"|(?:lg|vg|mfg|mvh|br|cdlt)(?:,? \w+)?\W*$|sent (?:from|with|via) |get outlook",
    re.I,
)
_THANKS = re.compile(
    r"(?:(?:great|perfect|lovely) )?(?:(?:many )?thanks|thank you|thx|cheers)"
    r"(?: a lot| so much| very much)?|danke(?: schön)?|merci|(?:muchas )?gracias|grazie|bedankt"
)
_DEVICE = re.compile(r"(?<![A-Za-z])(?:iPhone|iPad|Android|Galaxy|Outlook|BlackBerry)(?![a-z])")
_POSTSCRIPT = re.compile(r"p\.? ?s\b", re.I)
_CONTACT = re.compile(r"https?://|\bwww\.|(?<![\w-])[+(0][\d ()/.-]{7,}\d")
_SYNTAX = re.compile(r'[:&="]|,.*,')
_MOST_WORDS_IN_A_NAME = 4


def is_sign_off(line: str) -> bool:
    return bool(_SIGN_OFF.match(line))


def only_thank(lines: list[str], author: str) -> bool:
    """Whether they say thanks, and nothing but that and the name of their author or its phone."""
    names = {"mailsort", *words(author).split()}
    own = (line for line in lines if not (is_sign_off(line) and names_a_device(line)))
    said = [" ".join(word for word in words(line).split() if word not in names) for line in own]
    is_a_question = any("?" in line for line in lines)
    return any(said) and not is_a_question and all(map(_THANKS.fullmatch, filter(None, said)))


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
