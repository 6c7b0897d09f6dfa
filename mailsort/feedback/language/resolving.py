"""Turn a parsed line into a Command, looking up the messages, codes and proposals that it names."""

from typing import NamedTuple, cast

from mailsort.commands import command as commands
from mailsort.commands import holding
from mailsort.commands.command import Changing, Command, Report
from mailsort.feedback.language import messages, proposals
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.outcomes import AlsoFound, Others
from mailsort.feedback.language.spelling import line_of
from mailsort.feedback.language.typed import Mistake, Typed
from mailsort.learn.preferences import Caution, Digest, ProfileKind


class Meant(NamedTuple):
    command: Command
    older: Others | AlsoFound | None = None  # messages that the same words name


def resolve(asking: Asking, typed: Typed) -> Meant:
    """Raises Mistake. `help` is no command, and must not be passed."""
    meant = _resolve(asking, typed)
    if not typed.is_tried or isinstance(meant.command, Report):
        return meant
    if not isinstance(meant.command, Changing):
        raise Mistake(f"{typed.verb} cannot be tried.")
    return meant._replace(command=commands.Try(meant.command))


def _resolve(asking: Asking, typed: Typed) -> Meant:
    match typed.verb:
        case "why":
            return Meant(*messages.why(asking, typed))
        case "belongs":
            return Meant(*messages.belongs(asking, typed))
        case "forget":
            return Meant(messages.forget(asking, typed))
        case "always" | "never":
            return Meant(messages.rule(asking, typed))
        case "block" | "unblock":
            senders = typed.keywords or (messages.sender_of(asking, typed)[0],)
            return Meant((commands.Block if typed.verb == "block" else commands.Unblock)(senders))
        case "confirm":
            return Meant(commands.Confirm(typed.text or _code_answered(asking, typed.verb)))
        case "cancel":
            return Meant(commands.Cancel(typed.text or _code_answered(asking, typed.verb)))
        case "drop":
            return Meant(proposals.drop(asking.context, typed))
        case "rename":
            return Meant(proposals.rename(asking.context, typed))
    return Meant(_report(typed) or _change(typed))


def _report(typed: Typed) -> Report | None:
    match typed.verb:
        case "recent":
            return commands.ShowRecent(typed.folder_id)
        case "digest" if typed.text == "now":
            return commands.ShowDigest()
        case "keywords":
            return commands.ShowKeywords(typed.folder_id)
        case "find":
            return commands.Find(typed.text)
        case "page":
            return commands.ShowPageLink()
        case "folders":
            return commands.ShowFolders()
        case "status":
            return commands.ShowStatus()
        case "profile":
            return commands.ShowProfile(cast(ProfileKind, typed.text) or None)
        case "history":
            return commands.ShowHistory(int(typed.text.partition(" ")[0] or 0))
    return None


def _change(typed: Typed) -> Changing:
    folder, text = typed.folder_id, typed.text
    match typed.verb:
        case "add":
            return commands.AddKeywords(
                folder, tuple(zip(typed.keywords, typed.weights, strict=True))
            )
        case "weight":
            weights = cast(tuple[float, ...], typed.weights)
            return commands.SetWeights(folder, tuple(zip(typed.keywords, weights, strict=True)))
        case "more":
            return commands.RaiseKeywords(folder, typed.keywords)
        case "less":
            return commands.LowerKeywords(folder, typed.keywords)
        case "remove":
            return commands.RemoveKeywords(folder, typed.keywords)
        case "undo":
            steps, _, mark = text.partition(" #")
            return commands.Undo(int(steps or 1), mark)
        case "sweep":
            return commands.Sweep(folder)
        case "suggest":
            return commands.Suggest()
        case "forward":
            return commands.Forward(folder, text)
        case "discard":
            return commands.Discard(folder)
        case "keep":
            return commands.Keep(folder)
        case "tidy":
            return commands.SetTidy(None if text == "off" else int(text))
        case "caution":
            return commands.SetCaution(cast(Caution, text))
        case "junk":
            return commands.SetJunk(text == "on")
        case "digest":
            return commands.SetDigest(cast(Digest, text))
        case "use":
            return commands.UseProfile(None if text == "default" else cast(ProfileKind, text))
        case "pause":
            return commands.Pause(folder)
        case "resume":
            return commands.Resume(folder)
        case "start":
            return commands.Start()
        case "new":
            return commands.NewAddress()
    raise NotImplementedError(f"{typed.verb} has no command")


def _code_answered(asking: Asking, verb: str) -> str:
    """A bare yes or no is about the preview that it answers, and never about another."""
    context, codes = asking.context, asking.open_codes()
    if len(codes) == 1:
        return codes[0]
    if not holding.codes(context):
        raise Mistake(f"Nothing is waiting for you to {verb} it.")
    names, newest = context.ledger.folders.names(), {}
    for code in codes or holding.codes(context):
        lines = (line_of(change.command, names) for change in holding.get(context, code))
        newest[", then ".join(lines)] = code
    listed = "; ".join(f"{code} is {line}" for line, code in newest.items())
    if not codes:  # it offers no tap: the user may never have seen what a stranger's link left
        raise Mistake(
            f"This answers no preview that is open. Reply to the preview, or send {verb} with its"
            f" code: {listed}."
        )
    offers = (f"{verb} {code}" for code in newest.values())
    raise Mistake(f"That preview has several changes. Say which: {listed}.", *offers)
