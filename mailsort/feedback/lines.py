"""From text as people write it to commands, one a line: less greetings, quotations and signatures,
and with wrapped lines joined."""

import re

from mailsort import limits
from mailsort.commands import parsing
from mailsort.commands.table import VERBS
from mailsort.feedback.replies.render import MARKER
from mailsort.mail.words import normal

_STRAIGHT = str.maketrans("“”„‟«»‘’‚،", '""""""\'\'\',', "`")
_DECORATION = re.compile(
    r"^(?:[-*•·–] |\d\d?[.)] )?(?:p\.? ?s\.?:? )?(?:(?:hi|hello|yes|ok|okay)[,.!] )?(?:please,? )?"
    r"| ?<(?:mailto|https?):[^<> ]*>|(?<![^ ])\*(?=\w)|(?<=[\w:])\*(?![^ ])",
    re.I,
)
_NOT_THEIRS_FROM_HERE = re.compile(
    r"--|__|—{2}|(?:begin forwarded|anfang der weitergeleiteten|début du message réexpédié)"
    rf"|\*?(?:from|von|de|van|da|från|od|от) ?:\*? |{re.escape(MARKER[:30])}",
    re.I,
)
_ATTRIBUTION = re.compile(r"wrote|writes|schrieb|écrit|escribió|scritto|schreef|@|\d\d", re.I)
_ATTRIBUTION_START = re.compile(r"(?:On|Am|Le|El|Il|Op|Den|Em) .*\d")
_HEADER = re.compile(r"\*?([^\s:]+) ?:\*? \S")
_FIELD = re.compile(r"(?:from|to|subject|list) ?:")
_SIGN_OFF = re.compile(
    r"(?:(?:many )?thanks?(?: you)?|thx|cheers|(?:best|kind|warm)?\s?(?:regards|wishes)|best|yours"
    r"|sincerely|bye|danke|gruß|grüße|merci|gracias|saludos)(?:\W*$|, \w+\W*$)"
    r"|sent from |get outlook",
    re.I,
)
_POSTSCRIPT = re.compile(r"p\.? ?s\b", re.I)
_WRAPPED_AT = range(71, 80)
_FLOWED_AT = 60


def clean(line: str) -> str:
    return " ".join(normal(line).translate(_STRAIGHT).split())


def bare(line: str) -> str:
    """Without bullets, courtesies, emphasis, and the links that clients add to addresses."""
    return _DECORATION.sub("", line)


def unflowed(text: str, space: str) -> str:
    """RFC 3676 §4. A space that someone left after a command does not swallow the next one."""
    lines = [""]
    for line in text.splitlines():
        line, so_far = line.removeprefix(" "), clean(lines[-1])
        is_short = len(so_far) + len(line.partition(" ")[0]) < _FLOWED_AT
        if (
            ">" in (line[:1], so_far[:1])
            or _NOT_THEIRS_FROM_HERE.match(line)
            or _names_a_folder(line)
            or (space and is_short and not _is_unfinished(so_far))
        ) and so_far:
            lines.append("")
        flows = line.endswith(" ") and line != "-- "
        lines[-1] += line[:-1] + space if flows else line
        if not flows:
            lines.append("")
    return "\n".join(lines)


def typed(text: str) -> tuple[list[str], bool]:
    """The lines that the user typed, with quotations left blank; and whether any was left out."""
    lines = [clean(line) for line in text[: limits.TEXT_CHARS].splitlines()]
    theirs: list[str] = []
    for index, line in enumerate(lines):
        following = next((later for later in lines[index + 1 : index + 4] if later), "")
        previous = theirs[-1] if theirs else ""
        if line.startswith((">", "|")):
            line = ""
        elif _is_unfinished(previous) and _FIELD.match(line):
            pass
        elif _NOT_THEIRS_FROM_HERE.match(line) or (_is_header(line) and _is_header(following)):
            break
        elif (
            line.endswith(":") and _ATTRIBUTION.search(line) and not parsing.is_command(bare(line))
        ):
            if _ATTRIBUTION_START.match(previous):
                theirs[-1] = ""
            if not following.startswith(">"):  # nothing marks where the quotation ends
                break
            line = ""
        theirs.append(line)
    return theirs, theirs != lines


def commands(lines: list[str], wrapped: bool) -> list[str]:
    """`wrapped` says whether the mail client may have broken long lines."""
    found: list[str] = []
    previous, in_command, joint, signed_off = "", False, "", False
    for as_typed, following in zip(lines, [*lines[1:], ""], strict=False):
        line = bare(as_typed)
        is_full = len(previous) + 1 + len(line.partition(" ")[0]) >= _WRAPPED_AT.start
        was_wrapped = wrapped and is_full and len(previous) < _WRAPPED_AT.stop
        in_quotes = in_command and found[-1].count('"') % 2 == 1
        if (
            found
            and _SIGN_OFF.match(line)
            and not in_quotes
            and not (was_wrapped and line.islower())
        ):
            signed_off = True
        if not line or (signed_off and not _POSTSCRIPT.match(as_typed)):
            in_command = False
        elif in_command and _continues(found[-1], line, was_wrapped, bool(joint), not following):
            has_its_joint = _is_unfinished(found[-1]) or line[0] in "&,"
            found[-1] += (" " if has_its_joint else joint or " ") + line
        else:
            in_prose = was_wrapped and not in_command and previous[-1] not in ".!?:"
            in_command = parsing.is_command(line) and (_names_a_folder(line) or not in_prose)
            if in_command:
                found.append(line)
            joint = ""
            if line.endswith(":"):  # a list follows, one a line
                joint = " & " if parsing.is_rule(line) else ", "
        previous = as_typed
    # A name under the commands is not a misspelt one.
    sure = [line for line in found if parsing.starts_with_a_verb(line)]
    return [line for line in found if line in sure or not sure or ":" in line or line.islower()]


def _continues(command: str, line: str, was_wrapped: bool, in_list: bool, is_last: bool) -> bool:
    if line[0] in "&,":
        return True
    if _names_a_folder(line):
        return False
    is_open = _is_unfinished(command)
    if parsing.starts_with_a_verb(line) and not re.match(r'\w+[,"]', line):
        return in_list or (is_open and (was_wrapped or command.count('"') % 2 == 1))
    is_name = is_last and line.istitle() and line.isalpha()
    return is_open or in_list or (was_wrapped and not is_name)


def _names_a_folder(line: str) -> bool:
    """Whether it starts like `add Folder:`, which no list of keywords does."""
    verb, rest = parsing.split(line)
    name, colon, _ = rest.partition(":")
    is_list = re.match(r"\w+,", line) or "," in name or name.count('"') % 2
    return bool(colon and verb in VERBS and not is_list)


def _is_header(line: str) -> bool:
    found = _HEADER.match(line)
    return bool(found and found[1].lower() not in VERBS)


def _is_unfinished(line: str) -> bool:
    return line.endswith((",", "&", ":", "=")) or line.count('"') % 2 == 1
