"""`tidy`: file mail that was read and left in INBOX. It never forwards or discards.

A message that cannot be judged or moved stays in INBOX.
"""

from msgspec.structs import replace

from mailsort import sync
from mailsort.commands import outcomes
from mailsort.commands.change import Change
from mailsort.commands.command import SetTidy
from mailsort.commands.context import Context
from mailsort.commands.families import fixes
from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import ruling
from mailsort.mailbox.protocol import INBOX_REF
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.folders import LeftCopy
from mailsort.state.ledger.history import Before, HistoryEntry
from mailsort.state.ledger.journal import Act
from mailsort.sync import moves
from mailsort.sync.account import Account
from mailsort.verdict import Verdict

_DAY = 86400
_MOST = 500  # verdicts in one round; a larger backlog takes several
_ONLY_TO_BE_SEEN = ("urgent", "new", "answer")  # their work is done once the message is read
_NO_OPINION = ("model", "unsure", "strange")


def setting(context: Context, command: SetTidy) -> Change:
    preferences = context.ledger.preferences
    said = outcomes.TidySet(command.after, context.account.on_trial or preferences.paused)
    return Change(command, [said], replace(preferences, tidy_after=command.after))


def due_at_once(context: Context, command: SetTidy) -> list[outcomes.Outcome]:
    due = {} if command.after is None else _plan(context, _due(context.account, command.after))
    return [outcomes.TidyDue(len(due))] if due else []


def file_what_is_due(account: Account) -> None:
    """Call right after a sync, and outside any transaction."""
    ledger, preferences = account.ledger, account.ledger.preferences
    after = preferences.tidy_after
    if after is None or preferences.paused or account.on_trial:
        return
    if not (due := _due(account, after)):
        return
    plan = _plan(Context(account), due)
    # Some servers do not report a change of flags, and history should have no entry for nothing.
    copies = account.mailbox.current(INBOX_REF, [copy.ref for copy in plan]) if plan else []
    still_left = {copy.ref for copy in copies if not moves.objection("tidy", copy)}
    with ledger.transaction():
        ledger.folders.note_judged(due, account.now)
        _owe(account, {copy.identity: plan[copy] for copy in plan if copy.ref in still_left})
    sync.finish_moves(account)


def _due(account: Account, after: int) -> list[LeftCopy]:
    """What has been judged and left is judged again each day, since the filter goes on learning."""
    return account.ledger.folders.left_in_inbox(account.now - after, account.now - _DAY, _MOST)


def _plan(context: Context, due: list[LeftCopy]) -> dict[LeftCopy, Verdict]:
    ledger, paused = context.ledger, context.ledger.preferences.paused_folders
    open_to_it = {
        folder.name: folder
        for folder in ledger.folders.destinations()
        if folder.kind == "plain" and folder.id not in paused
    }
    plan = {}
    for copy in due:
        verdict = _verdict(context, copy.identity)
        folder = open_to_it.get(verdict.best) if verdict else None
        if verdict and folder and len(fixes.places(ledger, copy.identity)) == 1:
            plan[copy] = replace(
                verdict, action="file", forward_to="", folder=folder.name, folder_id=folder.id
            )
    return plan


def _verdict(context: Context, identity: str) -> Verdict | None:
    """One by which the message goes to its best folder."""
    recorded = context.ledger.verdicts.about(identity)
    if any(found.outcome == "overruled" for found in recorded):  # the user's Sieve rule kept it
        return None
    today = context.preview().verdict(identity)
    if today.folder_id != INBOX or today.basis in _ONLY_TO_BE_SEEN:
        return context.preview().explain(identity, may_read=False)[0]
    # Others of its kind, read before tidying began, may have taught that it belongs in INBOX.
    first = recorded[0].record.verdict if recorded else None
    if first and first.basis in _ONLY_TO_BE_SEEN and today.basis in _NO_OPINION:
        return None if _is_ruled_out(context, identity, first.best) else first
    return None


def _is_ruled_out(context: Context, identity: str, folder_name: str) -> bool:
    """By a never rule, or by a drag of such mail out of that folder."""
    filter_, (_, scores) = (
        context.preview().filter,
        context.preview().explain(identity, may_read=False),
    )
    _, never = ruling(filter_.setup.preferences.rules, context.texts[identity])
    return any(
        folder.id in never or scores.correction(position)
        for position, folder in enumerate(filter_.setup.folders)
        if folder.name == folder_name
    )


def _owe(account: Account, plan: dict[str, Verdict]) -> None:
    if not plan:
        return
    ledger, now = account.ledger, account.now
    entry = _entry(ledger, now, list(plan))
    for identity, verdict in plan.items():
        act = Act("tidy", identity, now, INBOX, verdict.folder_id, entry=entry, verdict=verdict)
        moves.owe(ledger, act)


def _entry(ledger: Ledger, now: float, identities: list[str]) -> int:
    """A day's tidying is one step of history, with the command that began it if that was last."""
    memories = {identity: ledger.messages.memory(identity) for identity in identities}
    for last in ledger.history.latest(1, since=now - _DAY):
        if last.kind == "tidy":
            before = replace(last.before, memories=memories | last.before.memories)
            ledger.history.amend(last, before)
            return last.id
    return ledger.history.add(HistoryEntry(now, "tidy", Before(memories=memories)))
