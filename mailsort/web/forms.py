"""From a form to its commands. Raises Mistake."""

from typing import cast, get_args

from starlette.datastructures import FormData

from mailsort import limits
from mailsort.commands import command as commands
from mailsort.commands.command import Command
from mailsort.commands.families.to_file import LISTED
from mailsort.feedback.language.arguments import one_keyword
from mailsort.feedback.language.typed import Mistake
from mailsort.learn.preferences import Caution, Digest, ProfileKind, Rule
from mailsort.mail.keyword import Keyword

_LONGEST_TIDY_DAYS = 365
_MOST_STEPS = 500
_UNKNOWN = "That form is not understood. Load the page again."


def commands_of(form: FormData) -> list[Command]:
    act = text(form, "act")
    if act == "belongs":
        return _filing(form)
    if act == "make folders":
        return _edits(form)
    return [_about_a_keyword(act, form) or _about_a_folder(act, form) or _setting(act, form)]


def text(form: FormData, name: str) -> str:
    value = str(form.get(name, "")).strip()
    if len(value) > limits.COMMAND_CHARS:
        raise Mistake(
            f"That is over {limits.COMMAND_CHARS:,} characters. Choose something shorter."
        )
    return value


def profile_kind(name: str) -> ProfileKind | None:
    return cast(ProfileKind, name) if name in get_args(ProfileKind) else None


def _number(form: FormData, name: str, most: int = 10**9) -> int:
    value = text(form, name) or "0"
    if not (value.isascii() and value.isdigit() and int(value) <= most):
        raise Mistake(_UNKNOWN)
    return int(value)


def _filing(form: FormData) -> list[Command]:
    messages = dict.fromkeys(map(str, form.getlist("message")))
    if not 0 < len(messages) <= LISTED:
        raise Mistake("Tick the messages that you want to file.")
    folder, seen_in = _number(form, "folder"), _number(form, "seen_in")
    return [commands.Belongs(folder, message, seen_in, "group" in form) for message in messages]


def _edits(form: FormData) -> list[Command]:
    """Of a suggestion. Each goes by a passing name first, so that two can swap their names."""
    proposed, ticked = list(map(str, form.getlist("proposed"))), form.getlist("ticked")
    names = [str(name).strip() for name in form.getlist("name")]
    if len(names) != len(proposed) or not ticked:
        raise Mistake("Tick at least one folder.")
    renamed = [
        (old, new) for old, new in zip(proposed, names, strict=True) if old in ticked and new != old
    ]
    return [
        commands.DropProposals(
            tuple(old for old in proposed if old not in ticked), are_folders=True
        ),
        *(commands.RenameProposal(old, f"renamed-{n}") for n, (old, _) in enumerate(renamed)),
        *(commands.RenameProposal(f"renamed-{n}", new) for n, (_, new) in enumerate(renamed)),
        commands.Confirm(text(form, "code")),
    ]


def _keyword(form: FormData) -> Keyword:
    if not (typed := text(form, "keyword")):
        raise Mistake("Type a word or a phrase, or pick one in the message.")
    return one_keyword(typed)


def _about_a_keyword(act: str, form: FormData) -> Command | None:
    folder = _number(form, "folder")
    match act:
        case "add":
            return commands.AddKeywords(folder, ((_keyword(form), None),))
        case "more":
            return commands.RaiseKeywords(folder, (_keyword(form),))
        case "less":
            return commands.LowerKeywords(folder, (_keyword(form),))
        case "remove":
            return commands.RemoveKeywords(folder, (_keyword(form),))
        case "remove rule":
            terms = (one_keyword(str(one)) for one in form.getlist("keyword"))
            return commands.RemoveKeywords(folder, tuple(terms), is_rule=True)
        case "always" | "never":
            return commands.MakeRule(Rule(folder, act == "always", (_keyword(form),)))
    return None


def _about_a_folder(act: str, form: FormData) -> Command | None:
    folder = _number(form, "folder")
    match act:
        case "forward":
            address = text(form, "address").rpartition("<")[2].strip('>" ').lower()
            return commands.Forward(folder, address)
        case "discard":
            return commands.Discard(folder)
        case "keep":
            return commands.Keep(folder)
        case "pause":
            return commands.Pause(folder)
        case "resume":
            return commands.Resume(folder)
    return None


def _setting(act: str, form: FormData) -> Command:
    value = text(form, "value")
    match act:
        case "undo":
            return commands.Undo(_number(form, "steps", _MOST_STEPS) or 1, text(form, "mark"))
        case "confirm":
            return commands.Confirm(text(form, "code"))
        case "suggest":
            return commands.Suggest()
        case "start":
            return commands.Start()
        case "new address":
            return commands.NewAddress()
        case "use":
            return commands.UseProfile(profile_kind(value))
        case "junk":
            return commands.SetJunk(value == "on")
        case "tidy":
            return commands.SetTidy(
                _number(form, "value", _LONGEST_TIDY_DAYS * 86400) if value else None
            )
        case "caution" if value in get_args(Caution):
            return commands.SetCaution(cast(Caution, value))
        case "digest" if value in get_args(Digest):
            return commands.SetDigest(cast(Digest, value))
    raise Mistake(_UNKNOWN)
