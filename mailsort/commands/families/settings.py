"""`use`, `junk`, `digest`, `pause`, `resume` and `new address`."""

from typing import cast

from msgspec.structs import replace

from mailsort.commands import outcomes
from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.outcomes import Outcome
from mailsort.learn.filter import Filter
from mailsort.learn.preferences import Digest, ProfileKind
from mailsort.learn.profiles import learning
from mailsort.state import accounts


def use(context: Context, command: Command) -> Change:
    kind = None if command.text == "default" else cast(ProfileKind, command.text)
    if kind:
        require_enough_for_a_profile(context)
    return Change([outcomes.DeciderSet(kind)], replace(context.ledger.preferences, profile=kind))


def require_enough_for_a_profile(context: Context) -> None:
    if short := learning.shortage([example for example, _ in context.preview().training.filed]):
        raise Refused(
            f"A profile needs {learning.LEAST_EXAMPLES} examples in each of two folders, and INBOX"
            f" may be one. File {short} more {'message' if short == 1 else 'messages'} first."
        )


def junk(context: Context, command: Command) -> Change:
    wanted = command.text == "on"

    def explain(filter_: Filter) -> list[Outcome]:
        learns = filter_.setup.learns_junk
        return [outcomes.JunkSet(learns, is_discarded=learns and not wanted)]

    return Change(preferences=replace(context.ledger.preferences, junk=wanted), explain=explain)


def digest(context: Context, command: Command) -> Change:
    how_often = cast(Digest, command.text)
    if how_often != "off" and not context.config.takes_command_mail:
        raise Refused("A digest needs a feedback_address in the server's config.")
    preferences = replace(context.ledger.preferences, digest=how_often)
    return Change([outcomes.DigestSet(how_often)], preferences)


def pause(context: Context, _: Command) -> Change:
    return Change([outcomes.PauseSet(True)], replace(context.ledger.preferences, paused=True))


def resume(context: Context, _: Command) -> Change:
    return Change([outcomes.PauseSet(False)], replace(context.ledger.preferences, paused=False))


def new_address(context: Context, _: Command) -> list[Outcome]:
    if not context.config.takes_command_mail:
        raise Refused("This server has no feedback_address in its config.")
    context.ledger.new_secret()
    address = accounts.secret_address(context.config, context.account.user, context.ledger.secret)
    return [outcomes.NewAddress(address)]
