"""Separate the lines that a user wrote from those that they quote or forward.

A quotation without > is recognised by what introduces it, which looks alike in every language: a
divider line, a block of header fields, or a line that names an author or a time.
"""

import re

import regex

from mailsort.feedback.language import parsing
from mailsort.feedback.lines import bare, is_unfinished, was_wrapped
from mailsort.feedback.replies.render import MARKER

_DIVIDER = regex.compile(
    r"[\p{Pd}_─━]{2}|={3}|\*{3}|~{3}|>>> .+ >>>$"
    r"|(?:begin forwarded|anfang der weitergeleiteten|début du message réexpédié)"
    rf"|\*?(?:from|von|de|van|da|från|od|от) ?:\*? |{regex.escape(MARKER[:30])}",
    regex.I,
)
# Some clients give neither an address nor a time, but only "Kim wrote:".
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|écrit|escribió|escreveu|escriure|scritto|schreef|skrev|kirjoitti"
    r"|nap[ií]?sala?|napisała?|pisze|píše|írta|a scris|yazdı|έγραψε|написала?|написав|пишет|пише"
    r"|כתב|كتب|menulis|đã viết)\b|写道|寫道|書きました|작성|เขียน",
    re.I,
)
_NAME_AND_VERB = regex.compile(r"(?!Hi |Hello |Dear )(?:\p{Lu}\p{Ll}+ ){2,3}\p{Ll}+ ?:|Quoting .+")
_TIME = re.compile(r"\d\d?:\d\d|\d{1,4}([./-])\d\d?\1\d|\d{4} ?[年년]|\d\d?[,.]? \S{1,12} 20\d\d")
_ENDS_WITH_AN_AUTHOR = re.compile(r"<[^<>@]+@[^<>]+>+$")
_FIELD = re.compile(r"\*?((?:[^\s:]+ ){0,2}[^\s:]+) ?:\*?( ?)\S")
_KEYWORD_IN_A_FIELD = re.compile(r"(?:from|to|subject|list|header|\w+(?:-\w+)+) ?:", re.I)
_LOOKED_AHEAD = 3  # lines


def own(lines: list[str]) -> list[str]:
    """Quoted lines are left blank. Where nothing marks a quotation's end, the lines end."""
    kept: list[str] = []
    for index, line in enumerate(lines):
        later = [one for one in lines[index + 1 : index + 1 + _LOOKED_AHEAD] if one]
        following, previous = later[0] if later else "", kept[-1] if kept else ""
        if is_unfinished(previous) and _is_a_keyword(line, following):
            kept.append(line)
        elif is_divider(line) or _opens_a_header(line, later):
            break
        elif line.startswith((">", "|")) or _has_lost_its_mark(lines, index):
            kept.append("")
        elif _is_an_attribution(line, previous, following):
            if _is_about_another_mail(previous):  # it was wrapped
                kept[-1] = ""
            if not following.startswith((">", "|")):
                break
            kept.append("")
        else:
            kept.append(line)
    return kept


def is_divider(line: str) -> bool:
    return bool(_DIVIDER.match(line))


def _is_a_keyword(line: str, following: str) -> bool:
    is_a_header = line[:1].isupper() and _label(following)[:1].isupper() and line[:2] != "X-"
    return bool(_KEYWORD_IN_A_FIELD.match(line)) and not is_a_header


def _is_meant(line: str) -> bool:
    return parsing.is_command(bare(line))


def _is_about_another_mail(line: str) -> bool:
    is_a_list = line[:1].islower() and not _TIME.search(line)  # of keywords, from the line before
    return bool(_TIME.search(line) or "<" in line) and not (is_a_list or _is_meant(line))


def _label(line: str) -> str:
    """Of a header field. Chinese and Japanese put no space after the colon."""
    if line.count("|") == 3 and line.startswith("|"):  # a row of a table
        line = line.strip("| ").replace(" | ", ": ")
    found = _FIELD.match(line)
    if not found or (found[1].isascii() and not found[2]):
        return ""
    if parsing.starts_with_a_verb(bare(line)) or (" " in found[1] and _is_meant(line)):
        return ""
    is_keywords = found[1].islower() and _KEYWORD_IN_A_FIELD.match(line)
    return "" if is_keywords or not re.fullmatch(r"[^,&\d>]+", found[1]) else found[1]


def _opens_a_header(line: str, later: list[str]) -> bool:
    if not later:
        return False
    if _ENDS_WITH_AN_AUTHOR.search(line) and _TIME.match(later[0]) and not _is_meant(line):
        return True  # Lotus Notes gives these two no labels
    if not (label := _label(line)):
        return False
    names_a_mail = any("@" in one or _TIME.search(one) for one in (line, *later) if _label(one))
    if _label(later[0]):
        return names_a_mail or " " not in label + _label(later[0])
    return len(later) > 1 and later[0].endswith(">") and bool(_label(later[1]))  # it was wrapped


def _is_an_attribution(line: str, previous: str, following: str) -> bool:
    has_time, has_verb = _TIME.search(line), _WROTE.search(line)
    if line.endswith(":"):
        has_a_sign = has_time or has_verb or "@" in line or _NAME_AND_VERB.fullmatch(line)
        return bool(has_a_sign or _is_about_another_mail(previous)) and not _is_meant(line)
    is_wrapped = following.endswith(":") and not _is_meant(following)
    is_sure = has_time and (has_verb or _ENDS_WITH_AN_AUTHOR.search(line))
    return bool(is_sure) and not (is_wrapped or _is_meant(line))


def _has_lost_its_mark(lines: list[str], index: int) -> bool:
    """Some clients wrap a quotation after they have put > before its lines."""
    if not (0 < index < len(lines) - 1 and lines[index]):
        return False
    above, line, below = lines[index - 1 : index + 2]
    is_between = above.startswith(">") and below.startswith(">")
    return is_between and was_wrapped(above, line) and above[-1] not in ".!?"
