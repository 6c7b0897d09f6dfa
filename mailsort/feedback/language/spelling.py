"""Write a Command as the line of text that a user would send for it."""

from collections.abc import Iterable, Mapping
from typing import assert_never

from mailsort.commands import command as commands
from mailsort.commands.command import Changing
from mailsort.feedback.language.folder_names import quoted
from mailsort.feedback.language.periods import period
from mailsort.mail.keyword import Keyword

SHORT_ID = 8


def reference(identity: str) -> str:
    """Names one message in a line."""
    return f"#{identity[:SHORT_ID]}"


def weighted(keywords: Iterable[tuple[Keyword, float | None]]) -> list[str]:
    return [str(word) if weight is None else f"{word} = {weight:g}" for word, weight in keywords]


def line_of(command: Changing, names: Mapping[int, str]) -> str:
    """`names` has the folders' names by id."""

    def alone(verb: str, folder: int) -> str:
        return f"{verb} {quoted(names[folder])}" if folder else verb

    def listing(verb: str, folder: int, items: Iterable[object]) -> str:
        return f"{verb} {names[folder]}: {', '.join(map(str, items))}"

    match command:
        case commands.AddKeywords():
            return listing("add", command.folder, weighted(command.keywords))
        case commands.SetWeights():
            return listing("weight", command.folder, weighted(command.keywords))
        case commands.RaiseKeywords():
            return listing("more", command.folder, command.keywords)
        case commands.LowerKeywords():
            return listing("less", command.folder, command.keywords)
        case commands.RemoveKeywords():
            return listing("remove", command.folder, command.keywords)
        case commands.MakeRule():
            line = command.rule.said(names[command.rule.folder])
            return f"{line} {reference(command.message)}" if command.message else line
        case commands.Block():
            return f"block {', '.join(sender.text for sender in command.senders)}"
        case commands.Unblock():
            return f"unblock {', '.join(sender.text for sender in command.senders)}"
        case commands.Belongs():
            return listing("belongs", command.folder, [reference(command.message)])
        case commands.Forget():
            return f"forget {reference(command.message)}"
        case commands.Undo() if command.mark:
            return f"undo {command.steps} #{command.mark}"
        case commands.Undo():
            return "undo" if command.steps == 1 else f"undo {command.steps}"
        case commands.Sweep():
            return alone("sweep", command.folder)
        case commands.Suggest():
            return "suggest"
        case commands.Forward():
            return listing("forward", command.folder, [command.address])
        case commands.Discard():
            return alone("discard", command.folder)
        case commands.Keep():
            return alone("keep", command.folder)
        case commands.SetTidy():
            return "tidy off" if command.after is None else f"tidy after {period(command.after)}"
        case commands.SetCaution():
            return f"caution {command.level}"
        case commands.SetJunk():
            return "junk on" if command.learns else "junk off"
        case commands.SetDigest():
            return f"digest {command.how_often}"
        case commands.UseProfile():
            return f"use {command.kind or 'default'}"
        case commands.Pause():
            return alone("pause", command.folder)
        case commands.Resume():
            return alone("resume", command.folder)
        case commands.Start():
            return "start"
        case commands.NewAddress():
            return "new address"
    assert_never(command)
