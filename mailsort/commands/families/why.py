"""`why` explains a message: the verdict that it got, the reasons, and what then happened to it."""

from contextlib import suppress

from msgspec.structs import replace

from mailsort.commands.command import ShowMessage, Why, WhyUnseen
from mailsort.commands.context import Context
from mailsort.commands.families import fixes
from mailsort.commands.outcomes import Comparison, Explanation, Fate, Named, Outcome
from mailsort.commands.refusals import Because, Refused
from mailsort.commands.screens import MessageView
from mailsort.learn.case import Case
from mailsort.learn.decide import reasons_for
from mailsort.learn.filter import Folder
from mailsort.learn.preferences import ruling
from mailsort.mail import mime
from mailsort.mail.keyword import Searchable
from mailsort.mailbox.protocol import Fetched
from mailsort.verdict import Verdict


def why(context: Context, command: Why) -> list[Outcome]:
    message = context.message(command.message)
    if command.folder:
        return [_another_folder(context, message, context.folder(command.folder))]
    return [_with_its_drag(context, _explanation(context, message))]


def message_view(context: Context, command: ShowMessage) -> list[Outcome]:
    """The reasons are today's, so that a vote shows at once."""
    identity = command.message
    explanation = _explanation(context, context.message(identity), may_read=False)
    if not explanation.can_compare:
        return [MessageView(explanation, None)]
    preview, text = context.preview(), context.texts[identity]
    filter_, (verdict, scores) = preview.without(identity), preview.explain(identity, False)
    likeliest = next(iter(verdict.guesses), verdict.best)
    folder = next(one for one in filter_.setup.folders if one.name == likeliest)
    folder = context.folder(command.folder) if command.folder else folder
    case = Case(filter_, text, scores, 0, None)
    confidence = verdict.confidence
    if verdict.best != folder.name:
        confidence = case.lifted(filter_.position[folder.id])
    reasons = reasons_for(filter_, text, scores, folder.id).named
    votes = [
        v for v in filter_.setup.preferences.votes if v.folder == folder.id and text.has(v.keyword)
    ]
    return [MessageView(explanation, folder, confidence, reasons, votes)]


def unseen(context: Context, command: WhyUnseen) -> list[Outcome]:
    mail = command.message
    verdict = context.verdict_on_new(context.preview().filter, Searchable(mail))
    message = Named(context.now, mail.identity, mail.subject, mail.sender)
    said = Explanation(message, verdict, "absent", None, mail.body, folders=_folder_names(context))
    return [_with_its_drag(context, said)]


def _explanation(context: Context, message: Named, may_read: bool = True) -> Explanation:
    ledger, identity = context.ledger, message.identity
    acts = ledger.journal.about(identity)
    forward = next((act for act in acts if act.kind == "forward"), None)
    moves = [act for act in acts if act.kind not in ("forward", "put") and act.state == "done"]
    fate: Fate
    if moves and moves[-1].verdict:
        verdict, fate = moves[-1].verdict, "obeyed"
    elif recorded := ledger.verdicts.about(identity):
        found = next((one for one in recorded if one.outcome != "unknown"), recorded[0])
        verdict, fate = found.record.verdict, found.outcome
    else:
        verdict, fate = context.preview().explain(identity, may_read)[0], "today"
    return Explanation(
        message,
        verdict,
        fate,
        forward,
        _text(context, identity),
        fixes=fixes.of(context, message, verdict),
        folders=_folder_names(context),
        can_compare=ledger.messages.has_text(identity),
        is_tidied=bool(moves) and moves[-1].kind == "tidy",
        is_past=_has_ended(context, identity, verdict),
    )


def _has_ended(context: Context, identity: str, verdict: Verdict) -> bool:
    """Whether the trial, pause, rule or loss of a folder that a verdict rests on is over."""
    preferences = context.ledger.preferences
    best = next((f.id for f in context.ledger.folders.present() if f.name == verdict.best), 0)
    if verdict.basis == "trial":
        return not context.account.on_trial
    if verdict.basis == "paused":
        return not (preferences.paused or best in preferences.paused_folders)
    if verdict.basis in ("rule", "never"):
        always, never = ruling(preferences.rules, context.texts[identity])
        rule = always if verdict.basis == "rule" else never.get(best)
        return not (rule and rule.said(verdict.best) == verdict.detail)
    return verdict.basis == "gone" and bool(best)


def _folder_names(context: Context) -> set[str]:
    return {folder.name for folder in context.ledger.folders.destinations()}


def _with_its_drag(context: Context, explanation: Explanation) -> Explanation:
    identity = explanation.verdict.drag
    if not context.ledger.messages.has_text(identity):
        return explanation
    return replace(explanation, drag=context.message(identity))


def _another_folder(context: Context, message: Named, folder: Folder) -> Comparison:
    identity, preview = message.identity, context.preview()
    if not context.ledger.messages.has_text(identity):
        raise Refused(Because.TEXT_IS_GONE)
    filter_, (verdict, scores) = preview.without(identity), preview.explain(identity)
    confidence = verdict.confidence
    if verdict.best != folder.name:
        confidence = scores.confidence(filter_.position[folder.id])
    reasons = reasons_for(filter_, context.texts[identity], scores, folder.id)
    text = _text(context, identity)
    offered = fixes.of(context, message, verdict)
    offered = offered._replace(folders=[] if folder.name in offered.lies_in else [folder.name])
    return Comparison(message, folder.name, confidence, verdict.best, reasons, text, offered)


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
