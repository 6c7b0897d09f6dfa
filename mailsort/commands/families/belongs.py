"""`belongs`: move one message, and learn from it as from a drag. Also rules made from a message."""

from dataclasses import replace
from functools import partial

from mailsort.commands.arguments import from_sender
from mailsort.commands.change import Change, Put
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.families import finding, fixes, keywords
from mailsort.commands.outcomes import Belongs, Named, NextLikeIt, Others, Outcome, Refusal
from mailsort.learn.decide import decide, ruling
from mailsort.learn.filter import DESTINATIONS, Filter, Folder
from mailsort.mail.keyword import Keyword
from mailsort.sorter import thresholds
from mailsort.sync.teaching import as_dragged


def belongs(context: Context, command: Command) -> Change | list[Outcome]:
    folder = command.named_folder
    if context.account.on_trial:
        raise Refused("mailsort is on trial here, and moves nothing. Drag the message yourself.")
    found = finding.candidates(context, command)
    if not found:
        raise finding.not_found(command)
    message, *others = _likeliest(context, found, folder)
    which = Others(f"belongs {folder.name}:", others)
    if any((one.subject, one.sender) != (message.subject, message.sender) for one in others):
        return [
            Refusal("Several messages fit. Say which one you mean."),
            replace(which, messages=[message, *others]),
        ]
    if why_not := _obstacle(context, message, folder):
        raise Refused(why_not)
    change = _moving(context, message, folder, Change())
    line = f"belongs {folder.name}: {finding.reference(message.identity)}"
    summary = f'You put "{message.subject}" in {folder.name}'
    after: list[Outcome] = [replace(which, are_older=True)] if others else []
    explain = partial(_next_like_it, context, message, folder, after)
    return replace(change, line=line, summary=summary, about=message.identity, explain=explain)


def always(context: Context, command: Command) -> Change:
    """With a message, the rule is for its sender unless it says more, and the message moves too."""
    if command.keywords and not command.text:
        return keywords.always(context, command)
    folder, message = command.named_folder, None
    if not command.keywords:
        sender, message = sender_of(context, command)
        command = replace(command, keywords=(sender,))
    else:
        message = next(iter(finding.candidates(context, command)), None)
    line = f"always {folder.name}: {' & '.join(map(str, command.keywords))}"
    change = replace(keywords.always(context, command), line=line, summary=line)
    if not message or context.account.on_trial or _obstacle(context, message, folder):
        return change
    line = f"{line} {finding.reference(message.identity)}"
    return replace(_moving(context, message, folder, change), line=line)


def never(context: Context, command: Command) -> Change:
    if command.keywords:
        return keywords.never(context, command)
    sender, _ = sender_of(context, command)
    change = keywords.never(context, replace(command, keywords=(sender,)))
    return replace(change, line=f"never {command.named_folder.name}: {sender}")


def sender_of(context: Context, command: Command) -> tuple[Keyword, Named | None]:
    """Of the message that was forwarded or named, and that message if mailsort knows it."""
    about, named = context.about, command.line.partition(":")[0]
    advice = f"Name the sender, like this: {named}{':' if command.folder else ''} from:ADDRESS"
    if not (about or command.text):
        raise Refused(f"No message was forwarded with this. {advice}")
    found = finding.candidates(context, command)
    senders = {one.sender for one in found} or {about.sender if about else ""}
    if len(senders) > 1:
        raise Refused(f"Several senders have written with that subject. {advice}")
    if not (sender := from_sender(senders.pop())):
        raise Refused(f"mailsort cannot tell who sent that message. {advice}")
    return sender, next(iter(found), None)


def _likeliest(context: Context, found: list[Named], folder: Folder) -> list[Named]:
    """A message that is not there yet is meant, and above all one that mailsort has moved."""
    ledger = context.ledger
    if len(found) == 1:
        return found
    lying = [(one, fixes.places(ledger, one.identity)) for one in found]
    movable = [one for one, places in lying if fixes.can_move(places) and folder not in places]

    def is_misfiled(identity: str) -> bool:
        verdicts = [recorded.record.verdict for recorded in ledger.verdicts.about(identity)]
        verdicts += [act.verdict for act in ledger.journal.about(identity) if act.verdict]
        was_moved = any(verdict.folder != "INBOX" for verdict in verdicts)
        return was_moved and not ledger.messages.known(identity).placed

    return [one for one in movable if is_misfiled(one.identity)] or movable or found


def _obstacle(context: Context, message: Named, folder: Folder) -> str:
    ledger = context.ledger
    places = fixes.places(ledger, message.identity)
    if any(act.state == "owed" and act.target for act in ledger.journal.about(message.identity)):
        return "That message is being moved just now. Send this again in another mail."
    if folder in places or fixes.can_move(places):
        return ""
    if not places:
        return "That message is in none of your folders any more."
    names = " and ".join(place.name for place in places)
    return f"That message is in {names}, so mailsort cannot tell what to move. Drag it yourself."


def _moving(context: Context, message: Named, folder: Folder, change: Change) -> Change:
    messages, identity = context.ledger.messages, message.identity
    places = fixes.places(context.ledger, identity)
    source = folder if folder in places else places[0]
    staying = {place.id for place in places} - {source.id}
    corrected = source.id
    if source.kind not in DESTINATIONS:  # from Trash or an archive, it corrects where it lay before
        corrected = min(messages.known(identity).home - {folder.id}, default=0)
    memory = as_dragged(messages.memory(identity), corrected, folder.id, staying, context.now)
    return replace(
        change,
        outcomes=[Belongs(message, folder.name), *change.outcomes],
        memories={identity: memory},
        is_no_slip=True,
        put=Put(identity, source.id, folder.id),
    )


def _next_like_it(
    context: Context, message: Named, folder: Folder, after: list[Outcome], filter_: Filter
) -> list[Outcome]:
    if not context.ledger.messages.has_text(message.identity):  # it comes out of Trash
        return after
    text = context.texts[message.identity]
    verdict = decide(filter_, text, thresholds(context.config), explain=False)
    rule, _ = ruling(filter_.setup.preferences.rules, text)
    return [NextLikeIt(folder.name, verdict, rule, from_sender(message.sender)), *after]
