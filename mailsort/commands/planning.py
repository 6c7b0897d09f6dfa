"""Call the handler for a command, which returns either a report or a planned Change.

Nothing here writes to the ledger. Either kind of handler may raise Refused.
"""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from mailsort.commands import command as commands
from mailsort.commands.change import Change, FolderSeen
from mailsort.commands.command import Changing, Report
from mailsort.commands.context import Context
from mailsort.commands.families import (
    actions,
    belongs,
    blocking,
    finding,
    history,
    keywords,
    recent,
    reports,
    settings,
    suggest,
    sweep,
    tidy,
    to_file,
    undo,
    why,
)
from mailsort.commands.outcomes import Outcome
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.history import Before, Patch

_REPORTS: dict[type[Report], Callable[[Context, Any], Sequence[Outcome]]] = {
    commands.ShowRecent: recent.recent,
    commands.ShowDigest: recent.digest_now,
    commands.ShowKeywords: reports.keywords,
    commands.ShowFolders: reports.folders,
    commands.ShowStatus: reports.status,
    commands.ShowProfile: reports.profile,
    commands.ShowHistory: history.listing,
    commands.Find: finding.find,
    commands.ShowPageLink: reports.page_link,
    commands.ShowToFile: to_file.to_file,
    commands.ShowMoved: recent.moved,
    commands.ShowMessage: why.message_view,
    commands.ShowProfileTerms: reports.profile_terms,
    commands.Why: why.why,
    commands.WhyUnseen: why.unseen,
}
_PLANNERS: dict[type[Changing], Callable[[Context, Any], Change]] = {
    commands.AddKeywords: keywords.add,
    commands.SetWeights: keywords.add,
    commands.RaiseKeywords: keywords.more,
    commands.LowerKeywords: keywords.less,
    commands.RemoveKeywords: keywords.remove,
    commands.MakeRule: belongs.rule,
    commands.Block: blocking.block,
    commands.Unblock: blocking.unblock,
    commands.Belongs: belongs.belongs,
    commands.Forget: history.forget,
    commands.Undo: undo.undo,
    commands.Sweep: sweep.sweep,
    commands.Suggest: suggest.suggest,
    commands.Forward: actions.forward,
    commands.Discard: actions.discard,
    commands.Keep: actions.keep,
    commands.SetTidy: tidy.setting,
    commands.SetCaution: settings.caution,
    commands.SetJunk: settings.junk,
    commands.SetDigest: settings.digest,
    commands.UseProfile: settings.use,
    commands.Pause: settings.pause,
    commands.Resume: settings.resume,
    commands.Start: settings.start,
    commands.NewAddress: settings.new_address,
}


def report(context: Context, command: Report) -> Sequence[Outcome]:
    return _REPORTS[type(command)](context, command)


def plan(context: Context, command: Changing) -> Change:
    change = _PLANNERS[type(command)](context, command)
    change = replace(change, inverse=_inverse(context.ledger, change))
    return replace(change, rests_on=_folders_touched(context.ledger, change))


def _inverse(ledger: Ledger, change: Change) -> Before:
    moved = [*change.sweeps, *(identity for one in change.proposals for identity in one.mail)]
    doubts = {known.folder.id: known.doubt for known in ledger.folders.known()}
    doubt, put = doubts.get(change.trusts), change.put
    return Before(
        Patch.between(ledger.preferences, change.preferences) if change.preferences else None,
        {identity: ledger.messages.memory(identity) for identity in (*change.memories, *moved)},
        {change.trusts: doubt} if doubt else {},
        (put.identity,) if put and not ledger.messages.known(put.identity).placed else (),
    )


def _folders_touched(ledger: Ledger, change: Change) -> tuple[FolderSeen, ...]:
    ids = {getattr(change.command, "folder", 0), *change.sweeps.values()}
    ids |= {item.folder for item in change.altered}
    if isinstance(change.command, commands.MakeRule):
        ids.add(change.command.rule.folder)
    if change.put:
        ids |= {change.put.source, change.put.target}
    if change.undoes:
        ids |= {folder for move in change.undoes.returns for folder in (move.source, move.target)}
        ids |= {*change.undoes.deletes}
    proposed = {proposal.folder for proposal in change.proposals}
    return tuple(
        FolderSeen(known.folder.id, known.folder.name, known.present, bool(known.doubt))
        for known in ledger.folders.known()
        if known.folder.id in ids or (known.present and known.folder.name in proposed)
    )
