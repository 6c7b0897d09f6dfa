"""`why`: the verdict as it was recorded, and what really came of it."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from mailsort.commands import folder_names
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.families import finding, fixes
from mailsort.commands.outcomes import Comparison, Explanation, Named, Others, Outcome
from mailsort.learn.decide import decide, reasons_for
from mailsort.learn.filter import Folder
from mailsort.mail import mime
from mailsort.mail.keyword import Searchable
from mailsort.mailbox.protocol import Fetched
from mailsort.sorter import thresholds


def why(context: Context, command: Command) -> list[Outcome]:
    found = finding.candidates(context, command)
    if not found:
        return [_with_its_drag(context, _never_seen(context, command))]
    first, *older = found
    said: Outcome
    folder = command.folder
    if not folder and finding.asks_why_not(command.text):
        _, folder = finding.place_in(command.text, context.ledger.folders.destinations())
    if folder:
        said = _another_folder(context, first, folder)
    else:
        said = _with_its_drag(context, _explanation(context, first))
    return [said, Others("why", older, are_older=True)] if older else [said]


def _explanation(context: Context, message: Named) -> Explanation:
    ledger, identity = context.ledger, message.identity
    acts = ledger.journal.about(identity)
    forward = next((act for act in acts if act.kind == "forward"), None)
    moves = [act for act in acts if act.kind not in ("forward", "put") and act.state == "done"]
    standing: Literal["obeyed", "overruled", "unknown", "today"]
    if moves and moves[-1].verdict:
        verdict, standing = moves[-1].verdict, "obeyed"
    elif recorded := ledger.verdicts.about(identity):
        found = next((one for one in recorded if one.outcome != "unknown"), recorded[0])
        verdict, standing = found.record.verdict, found.outcome
    else:
        verdict, standing = context.preview().explain(identity)[0], "today"
    return Explanation(
        message,
        verdict,
        standing,
        forward,
        _text(context, identity),
        fixes=fixes.of(context, message, verdict),
        folders=_folder_names(context),
        can_compare=ledger.messages.has_text(identity),
        is_tidied=bool(moves) and moves[-1].kind == "tidy",
    )


def _folder_names(context: Context) -> set[str]:
    return {folder.name for folder in context.ledger.folders.destinations()}


def _with_its_drag(context: Context, explanation: Explanation) -> Explanation:
    messages, identity = context.ledger.messages, explanation.verdict.drag
    if not messages.has_text(identity):
        return explanation
    known = messages.known(identity)
    return replace(explanation, drag=Named(known.arrived, identity, known.subject, known.sender))


def _another_folder(context: Context, message: Named, folder: Folder) -> Comparison:
    identity, preview = message.identity, context.preview()
    if not context.ledger.messages.has_text(identity):
        raise Refused("Its text is not kept. Drag it out of Trash first.")
    filter_, (verdict, scores) = preview.without(identity), preview.explain(identity)
    confidence = verdict.confidence
    if verdict.best != folder.name:
        confidence = scores.confidence(filter_.position[folder.id])
    reasons = reasons_for(filter_, context.texts[identity], scores, folder.id)
    text = _text(context, identity)
    offered = fixes.of(context, message, verdict)
    offered = offered._replace(folders=[] if folder.name in offered.lies_in else [folder.name])
    return Comparison(message, folder.name, confidence, verdict.best, reasons, text, offered)


def _never_seen(context: Context, command: Command) -> Explanation:
    """A message that was forwarded whole can be judged though it is not in the mailbox."""
    about = context.about
    if not (about and about.sender):
        name, colon, rest = command.text.partition(":")
        folders = context.ledger.folders.present()
        if colon and folder_names.close_to(name, folders):
            folder_names.one(name, folders, f"why {{}}:{rest}")  # which offers the right spelling
        raise finding.not_found(command)
    verdict = decide(context.preview().filter, Searchable(about), thresholds(context.config))
    message = Named(context.now, about.identity, about.subject, about.sender)
    return Explanation(message, verdict, "absent", None, about.body, folders=_folder_names(context))


def _text(context: Context, identity: str) -> str:
    """As it was written if a copy is there, or else the words that the ledger keeps."""
    ledger = context.ledger
    refs = {folder.id: folder.ref for folder in ledger.folders.present()}
    for holder in ledger.folders.holding(identity):
        with suppress(OSError, mime.Unreadable):
            [copy] = context.account.mailbox.fetch(refs[holder.folder], [holder.ref])
            if isinstance(copy, Fetched):
                return mime.text(mime.parse(copy.raw))
    return context.texts[identity].message.body
