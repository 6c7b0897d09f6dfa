"""Predict a change's effects for the reply, such as which mail a `discard` would catch.

Predictions are worked out each time, and never stored.
"""

from mailsort.commands import command as commands
from mailsort.commands import outcomes
from mailsort.commands.change import Change
from mailsort.commands.context import Context
from mailsort.commands.families import actions, belongs, keywords, suggest, sweep, tidy, undo
from mailsort.commands.outcomes import Outcome
from mailsort.commands.preview import Preview


def consequences(
    context: Context, change: Change, before: Preview, after: Preview
) -> list[Outcome]:
    """How the filter takes it. This is said whether or not the change is made."""
    command = change.command
    if isinstance(command, commands.RemoveKeywords) and command.is_rule:
        return []
    if isinstance(command, keywords.Voting):
        return [keywords.standings(context, command, before.filter, after.filter)]
    if isinstance(command, commands.Belongs):
        return belongs.next_like_it(context, command, after.filter)
    if isinstance(command, commands.SetJunk):
        learns = after.filter.setup.learns_junk
        return [outcomes.JunkSet(learns, is_discarded=learns and not command.learns)]
    if isinstance(command, commands.SetTidy):
        return tidy.due_at_once(context, command)
    return []


def details(context: Context, change: Change, after: Preview) -> list[Outcome]:
    """The mail that it would touch, for a user who is yet to confirm it."""
    command = change.command
    if isinstance(command, commands.Discard):
        return [actions.would_discard(context, command, after)]
    if isinstance(command, commands.Sweep):
        return [*context.model_faults(), sweep.shown(context, command)]
    if isinstance(command, commands.Suggest):
        return [*context.model_faults(), suggest.overview(context, change.proposals)]
    if change.undoes:
        return undo.would_move(context, change.undoes)
    if change.renews_secret:
        return [outcomes.NewAddress("")]
    return []
