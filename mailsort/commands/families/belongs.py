"""`belongs` moves one message to a folder, and learns from it as if the user had dragged it.

An `always` rule that names a message moves that message in the same way.
"""

from msgspec.structs import replace

from mailsort.commands import outcomes
from mailsort.commands.change import Change, Move
from mailsort.commands.command import Belongs, MakeRule
from mailsort.commands.context import Context
from mailsort.commands.families import fixes, keywords
from mailsort.commands.outcomes import Named, Outcome
from mailsort.commands.refusals import Because, InSeveralFolders, Refusal, Refused
from mailsort.learn.filter import DESTINATIONS, Filter, Folder
from mailsort.learn.preferences import ruling
from mailsort.sync import moves
from mailsort.sync.teaching import as_dragged


def belongs(context: Context, command: Belongs) -> Change:
    folder, message = context.folder(command.folder), context.message(command.message)
    if obstacle := _obstacle(context, message, folder):
        raise Refused(obstacle)
    places = {place.id for place in fixes.places(context.ledger, command.message)}
    if command.seen_in and places.isdisjoint({command.seen_in, folder.id}):
        raise Refused(Because.MESSAGE_HAS_MOVED)
    if command.is_in_a_group and moves.kept_in_inbox(context.account, "sweep", [command.message]):
        raise Refused(Because.MESSAGE_IS_FLAGGED)
    return _moving(context, message, folder, Change(command))


def rule(context: Context, command: MakeRule) -> Change:
    """The rule is made even if its message cannot be moved."""
    change = keywords.rule(context, MakeRule(command.rule))
    if not (command.message and command.rule.always):
        return change
    folder, message = context.folder(command.rule.folder), context.message(command.message)
    if _obstacle(context, message, folder):
        return change
    return _moving(context, message, folder, replace(change, command=command))


def next_like_it(context: Context, command: Belongs, filter_: Filter) -> list[Outcome]:
    if not context.ledger.messages.has_text(command.message):  # it comes out of Trash
        return []
    text = context.texts[command.message]
    verdict = context.verdict_on_new(filter_, text)
    deciding, _ = ruling(filter_.setup.preferences.rules, text)
    folder, sender = context.folder(command.folder), fixes.from_sender(text.message.sender)
    return [outcomes.NextLikeIt(folder.name, verdict, deciding, sender)]


def _obstacle(context: Context, message: Named, folder: Folder) -> Refusal | None:
    ledger = context.ledger
    places = fixes.places(ledger, message.identity)
    if context.account.on_trial and folder not in places:
        return Because.ON_TRIAL
    if any(act.state == "owed" and act.target for act in ledger.journal.about(message.identity)):
        return Because.MESSAGE_IS_MOVING
    if folder in places or fixes.can_move(places):
        return None
    return InSeveralFolders([place.name for place in places]) if places else Because.MESSAGE_IS_GONE


def _moving(context: Context, message: Named, folder: Folder, change: Change) -> Change:
    messages, identity = context.ledger.messages, message.identity
    places = fixes.places(context.ledger, identity)
    source = folder if folder in places else places[0]
    staying = {place.id for place in places} - {source.id}
    corrected = source.id
    if source.kind not in DESTINATIONS:  # from Trash or an archive, it corrects where it lay before
        corrected = min(messages.known(identity).home - {folder.id}, default=0)
    elif source == folder:  # in a trial, it corrects where the message would have gone
        tried = (one.record.verdict.would_id for one in context.ledger.verdicts.about(identity))
        corrected = next(filter(None, tried), corrected)
    memory = as_dragged(messages.memory(identity), corrected, folder.id, staying, context.now)
    return replace(
        change,
        outcomes=[outcomes.Belongs(message, folder.name), *change.outcomes],
        memories={identity: memory},
        put=Move(identity, source.id, folder.id),
    )
