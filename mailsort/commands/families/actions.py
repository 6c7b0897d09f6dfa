"""`forward`, `discard` and `keep`: what a folder does with its new mail."""

from msgspec.structs import replace

from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.outcomes import ActionSet, Hold
from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import Action
from mailsort.state import accounts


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
    hold: Hold | None = "forward" if context.asker == "mail" else None
    return _set(context, command, Action(folder.id, "forward", address), hold)


def discard(context: Context, command: Command) -> Change:
    if command.named_folder.id == INBOX:
        raise Refused("INBOX cannot discard. Drag unwanted mail to a folder, and discard that.")
    return _set(context, command, Action(command.named_folder.id, "discard"))


def keep(context: Context, command: Command) -> Change:
    return _set(context, command, None)


def _set(
    context: Context, command: Command, action: Action | None, hold: Hold | None = None
) -> Change:
    folder, preferences = command.named_folder, context.ledger.preferences
    actions = [other for other in preferences.actions if other.folder != folder.id]
    if action:
        actions.append(action)
    old, sorting = preferences.action(folder.id), context.config.sorting
    replaced = old if action and old != action else None
    said = ActionSet(
        folder.name, action, replaced, sorting.discard_threshold, sorting.delete_discards
    )
    return Change([said], replace(preferences, actions=tuple(actions)), trusts=folder.id, hold=hold)
