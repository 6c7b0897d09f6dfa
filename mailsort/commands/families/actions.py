"""`forward`, `discard` and `keep`: what a folder does with its new mail."""

import dataclasses

from msgspec.structs import replace

from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.outcomes import ActionSet, Hold, Named, WouldDiscard
from mailsort.commands.preview import INBOX_TRIED, Preview
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Folder
from mailsort.learn.preferences import Action
from mailsort.sorter import thresholds
from mailsort.state import accounts

_OWN_TRIED = 50


def forward(context: Context, command: Command) -> Change:
    config, folder, address = context.config, command.named_folder, command.text
    if folder.kind == "junk":
        raise Refused("Junk is never forwarded: other servers would take this one for a spammer.")
    if not config.forward.allows(address):
        allowed = ", ".join(config.forward.allowed_domains) or "no domain"
        raise Refused(f"This server forwards to {allowed} only.")
    is_own = accounts.named(config, accounts.split_tag(config, address)[0]) == context.account.user
    if is_own or accounts.is_feedback(config, address):
        raise Refused(f"Mail forwarded to {address} would come straight back.")
    hold: Hold | None = None if context.asker == "admin" else "forward"
    return _set(context, command, Action(folder.id, "forward", address), hold)


def discard(context: Context, command: Command) -> Change:
    if command.named_folder.id == INBOX:
        raise Refused("INBOX cannot discard. Drag unwanted mail to a folder, and discard that.")
    folder = command.named_folder
    change = _set(context, command, Action(folder.id, "discard"), "discard")
    after = context.preview_of(change.applied_to(context.preview().training.taught))
    return dataclasses.replace(change, if_not_made=[_would_discard(context, after, folder)])


def keep(context: Context, command: Command) -> Change:
    return _set(context, command, None)


def _set(
    context: Context, command: Command, action: Action | None, hold: Hold | None = None
) -> Change:
    folder, preferences = command.named_folder, context.ledger.preferences
    actions = [other for other in preferences.actions if other.folder != folder.id]
    if action:
        actions.append(action)
    old, config = preferences.action(folder.id), context.config
    replaced = old if action and old != action else None
    sure = thresholds(config).discard
    said = ActionSet(folder.name, action, replaced, sure, config.sorting.delete_discards)
    return Change([said], replace(preferences, actions=tuple(actions)), trusts=folder.id, hold=hold)


def _would_discard(context: Context, preview: Preview, folder: Folder) -> WouldDiscard:
    inside = [e.identity for e in preview.testable if e.folder == folder.id][:_OWN_TRIED]
    names = context.ledger.folders.names()
    outside = {message.identity: "INBOX" for message in preview.inbox[:INBOX_TRIED]}
    outside |= {e.identity: names[e.folder] for e in preview.sample if e.folder != folder.id}

    def is_discarded(identity: str) -> bool:
        verdict = preview.verdict(identity)
        return verdict.action == "discard" and verdict.folder_id == folder.id

    def named(identity: str) -> Named:
        known = context.ledger.messages.known(identity)
        return Named(known.arrived, identity, known.subject, known.sender)

    return WouldDiscard(
        folder.name,
        len(inside),
        [named(identity) for identity in inside if is_discarded(identity)],
        [(named(identity), name) for identity, name in outside.items() if is_discarded(identity)],
    )
