"""Pick out the commands among the lines that a user typed.

Greetings and signatures are dropped, and lines that the mail client wrapped are joined.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from mailsort.feedback import signatures
from mailsort.feedback.language import folder_names, parsing
from mailsort.feedback.language.typed import Mistake
from mailsort.feedback.language.verbs import VERBS
from mailsort.learn.filter import Folder
from mailsort.mail.words import holds, normal, words

_STRAIGHT = str.maketrans("“”„‟«»‘’‚،", '""""""\'\'\',', "`")
_DECORATION = re.compile(
    r"^(?:[-*•·–] |\d\d?[.)] )?(?:p\.? ?s\.?:? )?(?:(?:hi|hello|yes|ok|okay)[,.!] )?(?:please,? )?"
    r"| ?<(?:mailto|https?):[^<> ]*>|(?<![^ ])\*(?=\w)|(?<=[\w:])\*(?![^ ])",
    re.I,
)
_BULLET = re.compile(r"(?:[-*•·–]|\d\d?[.)]) ")
_ARGUMENTS = re.compile(r'(?<!\S)[a-z][\w-]* ?:(?!//)\S|=|"')
_STARTS_AFRESH = re.compile(r'"|www\.|https?:|[\w.+-]+@')
_ENDS_WITH_AN_ADDRESS = re.compile(r"(?:@|\b(?:from|to|list) ?:)\S*\.\S+$", re.I)
_WRAPPED_AT = range(71, 80)
_LEAST_WORDS_IN_A_MOTTO = 3


class Found(NamedTuple):
    line: str
    is_doubtful: bool  # it may as well be part of a signature


def clean(line: str) -> str:
    return " ".join(normal(line).translate(_STRAIGHT).split())


def bare(line: str) -> str:
    """Without bullets, courtesies, emphasis, and the links that clients add to addresses."""
    return line if parsing.is_a_bare_answer(line) else _DECORATION.sub("", line)


def was_wrapped(line: str, following: str) -> bool:
    """Whether a client would have had to break the line there."""
    with_next_word = len(line) + 1 + len(following.partition(" ")[0])
    return with_next_word >= _WRAPPED_AT.start and 0 < len(line) < _WRAPPED_AT.stop


def is_unfinished(line: str) -> bool:
    return line.endswith((",", "&", ":", "=")) or line.count('"') % 2 == 1


def names_a_folder(line: str) -> bool:
    """Whether it starts like `add Folder:`, which no list of keywords does."""
    verb, rest = parsing.split(line)
    name, colon, _ = rest.partition(":")
    is_list = re.match(r"\w+,", line) or "," in name or name.count('"') % 2
    return bool(colon and verb in VERBS and not is_list)


def commands(lines: list[str], wrapped: bool, folders: Sequence[Folder]) -> list[Found]:
    """`wrapped` says whether the mail client may have broken long lines."""
    found: list[str] = []
    under_a_name: set[int] = set()
    previous, in_command, joint, signed_off, is_signed = "", False, "", False, False
    for as_typed, following in zip(lines, [*lines[1:], ""], strict=False):
        line = bare(as_typed)
        is_full = wrapped and was_wrapped(previous, line)
        in_quotes = in_command and found[-1].count('"') % 2 == 1
        is_a_keyword = in_quotes or (is_full and line.islower() and " " not in line)
        if found and signatures.is_sign_off(line) and not is_a_keyword:
            signed_off = True
        if joint and _BULLET.match(previous) and not _BULLET.match(as_typed) and not is_full:
            in_command = False
        if not line or (signed_off and not signatures.is_postscript(as_typed)):
            in_command = False
        elif in_command and _continues(found[-1], line, is_full, bool(joint), not following):
            has_its_joint = is_unfinished(found[-1]) or line[0] in "&,"
            found[-1] += (" " if has_its_joint else joint or " ") + line
        else:
            in_prose = is_full and not in_command and previous[-1] not in ".!?:"
            in_prose &= not signatures.is_postscript(as_typed)
            in_command = parsing.is_command(line, folders)
            in_command &= names_a_folder(line) or not in_prose
            if in_command:
                if is_signed and not signatures.is_postscript(as_typed):
                    under_a_name.add(len(found))
                found.append(line)
            elif signatures.starts_with_a_name(line) or signatures.is_sign_off(line):
                is_signed = True
            joint = ""
            if line.endswith(":"):  # a list follows, one a line
                joint = " & " if parsing.is_rule(line) else ", "
        previous = as_typed
    return _judged(found, under_a_name, folders)


def is_valid(line: str, folders: Sequence[Folder]) -> bool:
    try:
        parsing.parse(line, folders)
    except Mistake:
        return False
    return True


def _judged(found: list[str], under_a_name: set[int], folders: Sequence[Folder]) -> list[Found]:
    """From the end, since a signature stands under every command."""
    judged: list[Found] = []
    may_be_signature = True
    for index, line in reversed(list(enumerate(found))):
        is_a_name = not (parsing.starts_with_a_verb(line) or ":" in line or line.islower())
        may_be_signature = may_be_signature and (
            is_a_name or _is_like_a_signature(line, index in under_a_name, folders)
        )
        judged.append(Found(line, is_a_name or may_be_signature))
    return judged[::-1]


def _is_like_a_signature(line: str, is_under_a_name: bool, folders: Sequence[Folder]) -> bool:
    verb, rest = parsing.split(line)
    name = rest.partition(":")[0]
    if any(holds(words(name), words(folder.name.rpartition("/")[2])) for folder in folders):
        return False
    if folder_names.close_to(name, folders):
        return False
    if is_under_a_name and line[0].isupper():
        return "@" not in line or not is_valid(line, folders)
    takes_more = verb in ("use", "try") or (verb in VERBS and "Folder" in VERBS[verb].usage)
    is_motto = takes_more and len(line.split()) >= _LEAST_WORDS_IN_A_MOTTO
    is_motto &= not set(line) & set(":@") and (line[0].isupper() or line[-1] in ".!")
    has_contact = line[0].isupper() and signatures.has_contact_details(line)
    return (is_motto or has_contact) and not is_valid(line, folders)


def _continues(command: str, line: str, is_full: bool, in_list: bool, is_last: bool) -> bool:
    if line[0] in "&,":
        return True
    if names_a_folder(line):
        return False
    is_open, in_quotes = is_unfinished(command), command.count('"') % 2 == 1
    if signatures.names_a_device(line) and not in_quotes and (is_last or not in_list):
        return False
    if parsing.starts_with_a_verb(line) and not re.match(r'\w+[,"]', line):
        return in_list or (is_open and (is_full or in_quotes))
    return is_open or in_list or (is_full and _goes_on(command, line, is_last))


def _goes_on(command: str, line: str, is_last: bool) -> bool:
    """Whether a line ends the last keyword above it. A signature starts in another manner."""
    if line[0] == "=":
        return True
    if _ENDS_WITH_AN_ADDRESS.search(command) or _STARTS_AFRESH.match(line):
        return False
    is_a_list = line.count(",") > 1 and not parsing.is_rule(command)
    if (is_a_list or _ARGUMENTS.search(line)) and not signatures.has_contact_details(line):
        return True
    last_word = re.split(r"[ :]", command)[-1]
    if line[0].isdigit():
        return not signatures.has_contact_details(line)
    if line[0].isupper():
        is_name = is_last and line.istitle() and line.isalpha()
        return last_word[:1].isupper() and not is_name
    return line[0].isalpha() and _script(line[0]) in map(_script, last_word)


def _script(character: str) -> str:
    return "LATIN" if character.isascii() else unicodedata.name(character, "").partition(" ")[0]
