"""`forward`, `discard` and `keep`: what a folder does with its new mail."""

from msgspec.structs import replace

from mailsort.commands.change import Change
from mailsort.commands.command import Discard, Forward, Keep
from mailsort.commands.context import Context
from mailsort.commands.families.fixes import ADDRESS
from mailsort.commands.outcomes import ActionSet, WouldDiscard
from mailsort.commands.preview import Preview
from mailsort.commands.refusals import (
    Because,
    ForbiddenDomain,
    ForwardLoops,
    NotAnAddress,
    Refused,
)
from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import Action
from mailsort.sorter import thresholds
from mailsort.state import accounts

_OWN_TRIED = 50


def forward(context: Context, command: Forward) -> Change:
    config, address = context.config, command.address
    if context.folder(command.folder).kind == "junk":
        raise Refused(Because.JUNK_IS_NOT_FORWARDED)
    if not ADDRESS.fullmatch(address):
        raise Refused(NotAnAddress(address))
    if not config.forward.allows(address):
        raise Refused(ForbiddenDomain(config.forward.allowed_domains))
    is_own = accounts.named(config, accounts.split_tag(config, address)[0]) == context.account.user
    if is_own or accounts.is_feedback(config, address):
        raise Refused(ForwardLoops(address))
    return _set(context, command, Action(command.folder, "forward", address))


def discard(context: Context, command: Discard) -> Change:
    if command.folder == INBOX:
        raise Refused(Because.INBOX_DOES_NOT_DISCARD)
    return _set(context, command, Action(command.folder, "discard"))


def keep(context: Context, command: Keep) -> Change:
    return _set(context, command, None)


def _set(context: Context, command: Forward | Discard | Keep, action: Action | None) -> Change:
    folder, preferences = context.folder(command.folder), context.ledger.preferences
    actions = [other for other in preferences.actions if other.folder != folder.id]
    if action:
        actions.append(action)
    old, config = preferences.action(folder.id), context.config
    replaced = old if action and old != action else None
    sure = thresholds(config).discard
    said = ActionSet(folder.name, action, replaced, sure, config.sorting.delete_discards)
    return Change(command, [said], replace(preferences, actions=tuple(actions)), trusts=folder.id)


def would_discard(context: Context, command: Discard, preview: Preview) -> WouldDiscard:
    folder = context.folder(command.folder)
    inside = [e.identity for e in preview.testable() if e.folder == folder.id][:_OWN_TRIED]
    names = context.ledger.folders.names()
    outside = {message.identity: "INBOX" for message in preview.inbox}
    outside |= {e.identity: names[e.folder] for e in preview.sample if e.folder != folder.id}

    def is_discarded(identity: str) -> bool:
        verdict = preview.verdict(identity)
        if verdict.action == "discard":  # unless it is urgent
            verdict = preview.verdict(identity, may_read=True)
        return verdict.action == "discard" and verdict.folder_id == folder.id

    own = [context.message(identity) for identity in inside if is_discarded(identity)]
    others = [(context.message(one), name) for one, name in outside.items() if is_discarded(one)]
    return WouldDiscard(folder.name, len(inside), own, others)
