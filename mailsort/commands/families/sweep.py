"""`sweep`: file what is in INBOX, after a preview. It never forwards or discards."""

from collections import defaultdict

from mailsort.commands.change import Change
from mailsort.commands.command import Sweep
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Named, SweepPlan
from mailsort.learn.examples import INBOX
from mailsort.sync import moves

_MOST = 1000  # verdicts that one reply may cost


def sweep(context: Context, command: Sweep) -> Change:
    """Once it is planned, only that mail moves, whatever has come since."""
    context.require_no_trial()
    mail = _chosen(context, command.folder) if command.mail is None else command.mail
    paused = set(context.ledger.preferences.paused_folders) - {command.folder}
    mail = {identity: folder for identity, folder in mail.items() if folder not in paused}
    return Change(Sweep(command.folder, mail), sweeps=mail)


def shown(context: Context, command: Sweep) -> SweepPlan:
    names, plan = context.ledger.folders.names(), defaultdict[str, list[Named]](list)
    for identity, folder in (command.mail or {}).items():
        plan[names[folder]].append(context.message(identity))
    only = names[command.folder] if command.folder not in (0, INBOX) else ""
    has_more = len(moves.movable(context.account, "sweep", _MOST + 1)) > _MOST
    return SweepPlan(plan, _MOST if has_more else None, only)


def _chosen(context: Context, only: int) -> dict[str, int]:
    preview = context.preview()
    wanted = {folder.id for folder in preview.filter.setup.folders} - {INBOX}
    if only not in (0, INBOX):  # which is where a sweep takes mail from
        wanted = {context.folder(only).id}
    mail = [message.identity for message in moves.movable(context.account, "sweep", _MOST)]
    goes = {identity: preview.verdict(identity, may_read=True).folder_id for identity in mail}
    return {identity: folder for identity, folder in goes.items() if folder in wanted}
