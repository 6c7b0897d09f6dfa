"""`sweep`: file what is in INBOX, after a preview. It never forwards or discards."""

from collections import defaultdict

from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Named, Outcome, SweepPlan
from mailsort.learn.examples import INBOX

_MOST = 1000  # verdicts that one reply may cost


def sweep(context: Context, command: Command) -> Change | list[Outcome]:
    require_no_trial(context)
    preview = context.preview()
    unplaced = [one for one in preview.inbox if not one.placed and len(one.home) == 1]
    shown: dict[str, list[Named]] = defaultdict(list)
    plan = {}
    wanted = {folder.id for folder in preview.filter.setup.folders}
    wanted -= {INBOX, *context.ledger.preferences.paused_folders}
    only = ""
    if command.folder and command.folder.id != INBOX:  # which is where a sweep takes mail from
        wanted, only = {command.folder.id}, command.folder.name
    for message in unplaced[:_MOST]:
        verdict = preview.verdict(message.identity)
        if verdict.folder_id in wanted:
            plan[message.identity] = verdict.folder_id
            named = Named(message.arrived, message.identity, message.subject, message.sender)
            shown[verdict.folder].append(named)
    said = SweepPlan(shown, looked_at=_MOST if len(unplaced) > _MOST else None, only=only)
    return Change([said], sweeps=plan, hold="sweep") if plan else [said]


def confirmed(context: Context, plan: dict[str, int]) -> Change:
    """Only what was shown moves."""
    require_no_trial(context)
    return Change(sweeps=plan)


def require_no_trial(context: Context) -> None:
    if context.account.on_trial:
        raise Refused("mailsort is on trial here, and moves nothing.")
