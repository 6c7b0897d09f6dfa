"""`use`, `junk`, `digest`, `pause`, `resume`, `start`, `caution` and `new address`."""

from typing import cast

from msgspec.structs import replace

from mailsort.commands import outcomes
from mailsort.commands.change import Change
from mailsort.commands.command import Command, Refused
from mailsort.commands.context import Context
from mailsort.commands.families import recent
from mailsort.commands.outcomes import Outcome
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Filter
from mailsort.learn.preferences import Caution, Digest, Preferences, ProfileKind
from mailsort.learn.profiles import learning
from mailsort.sorter import thresholds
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


def digest(context: Context, command: Command) -> Change | list[Outcome]:
    if command.text == "now":
        return [recent.digest_now(context)]
    how_often = cast(Digest, command.text)
    if how_often != "off" and not context.config.takes_command_mail:
        raise Refused("A digest needs a feedback_address in the server's config.")
    preferences = replace(context.ledger.preferences, digest=how_often)
    return Change([outcomes.DigestSet(how_often)], preferences)


def pause(context: Context, command: Command) -> Change:
    preferences, folder = context.ledger.preferences, command.folder
    if not folder:
        return _pausing(context, replace(preferences, paused=True))
    if folder.id == INBOX:
        raise Refused("INBOX is where mail stays during a pause. Name another folder.", "pause")
    folders = tuple(sorted({*preferences.paused_folders, folder.id}))
    return _pausing(context, replace(preferences, paused_folders=folders))


def resume(context: Context, command: Command) -> Change:
    """Alone, it ends the pause of all sorting, or if there is none, those of all folders."""
    preferences, folder = context.ledger.preferences, command.folder
    if preferences.paused and not folder:
        return _pausing(context, replace(preferences, paused=False))
    still = tuple(id for id in preferences.paused_folders if folder and id != folder.id)
    return _pausing(context, replace(preferences, paused_folders=still))


def start(context: Context, command: Command) -> Change:
    """For a user who is switched on already, it is `resume`."""
    if not context.account.on_trial:
        return resume(context, command)
    if not context.config.sorting.opt_in:
        raise Refused("Here, only the admin can switch mailsort on.", "status")
    preferences = replace(context.ledger.preferences, opted_in=True, paused=False)
    return Change([outcomes.Started()], preferences)


def paused_folders(context: Context, preferences: Preferences) -> list[str]:
    folders = context.ledger.folders.destinations()
    return [folder.name for folder in folders if folder.id in preferences.paused_folders]


def _pausing(context: Context, preferences: Preferences) -> Change:
    said = outcomes.PauseSet(
        preferences.paused,
        paused_folders(context, preferences),
        context.account.on_trial,
        may_start=context.config.sorting.opt_in,
    )
    return Change([said], preferences)


def caution(context: Context, command: Command) -> Change:
    level = cast(Caution, command.text)
    preferences = replace(context.ledger.preferences, caution=level)
    threshold = thresholds(context.config).with_caution(level).file
    said = outcomes.CautionSet(level, threshold, preferences.profile)
    return Change([said], preferences, is_no_slip=True)


def new_address(context: Context, _: Command) -> list[Outcome]:
    if not context.config.takes_command_mail:
        raise Refused("This server has no feedback_address in its config.")
    context.ledger.new_secret()
    address = accounts.secret_address(context.config, context.account.user, context.ledger.secret)
    return [outcomes.NewAddress(address)]
