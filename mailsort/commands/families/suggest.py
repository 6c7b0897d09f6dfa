"""`suggest` proposes folders for mail in INBOX. `drop` and `rename` edit the proposals."""

from collections.abc import Sequence

from msgspec.structs import replace

from mailsort.commands import outcomes, proposing
from mailsort.commands.change import Change
from mailsort.commands.command import DropProposals, Suggest, SuggestionEdit
from mailsort.commands.context import Context
from mailsort.learn.examples import INBOX
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.mail.words import fold
from mailsort.state.ledger.messages import Memory


def suggest(context: Context, command: Suggest) -> Change:
    """Once it is planned, only that mail moves. A folder may have been given an action since.

    Mail of the same streams that was archived stays where it is, and no longer speaks for INBOX.
    """
    proposed = command.proposals
    if proposed is None:
        proposed = tuple(proposing.proposals(context))
    proposed = tuple(replace(p, folder=proposing.folder_name(context, p.folder)) for p in proposed)
    messages = context.ledger.messages
    put_away = [identity for one in proposed for identity in one.put_away]
    unlearned = [i for i in put_away if not any(one.by_user for one in messages.memory(i).labels)]
    memories = dict.fromkeys(unlearned, Memory(muted=True))
    return Change(Suggest(proposed), memories=memories, proposals=proposed)


def overview(context: Context, proposed: Sequence[Proposal]) -> outcomes.Suggestion:
    in_inbox = context.ledger.folders.size(INBOX)
    return outcomes.Suggestion(
        proposing.shown(context, proposed),
        looked_at=min(in_inbox, proposing.MOST),
        in_inbox=in_inbox,
        is_on_trial=context.account.on_trial,
    )


def edited(
    context: Context, proposed: Sequence[Proposal], edit: SuggestionEdit
) -> tuple[Proposal, ...]:
    if isinstance(edit, DropProposals):
        if edit.are_folders:
            return tuple(one for one in proposed if one.folder not in edit.names)
        return _without(proposed, {fold(name) for name in edit.names})
    return _renamed(proposed, edit.old, proposing.folder_name(context, edit.new))


def _without(proposed: Sequence[Proposal], dropped: set[str]) -> tuple[Proposal, ...]:
    kept = [
        replace(one, sources=tuple(s for s in one.sources if fold(s.name) not in dropped))
        for one in proposed
        if fold(one.folder) not in dropped
    ]
    return tuple(one for one in kept if one.sources)


def _renamed(proposed: Sequence[Proposal], old: str, new: str) -> tuple[Proposal, ...]:
    """Two proposals that get one name are one folder."""
    merged: dict[str, Proposal] = {}
    for one in proposed:
        name = new if one.folder == old else one.folder
        earlier = merged.get(fold(name), Proposal(name, ()))
        merged[fold(name)] = replace(earlier, sources=earlier.sources + one.sources)
    return tuple(merged.values())
