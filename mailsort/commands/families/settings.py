"""Plan the commands that change a user's settings.

They are `use`, `junk`, `digest`, `pause`, `resume`, `start`, `caution` and `new address`.
"""

from msgspec.structs import replace

from mailsort.commands import command as commands
from mailsort.commands import outcomes
from mailsort.commands.change import Change
from mailsort.commands.command import Changing
from mailsort.commands.context import Context
from mailsort.commands.refusals import Because, Refused, TooFewExamples
from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import Preferences
from mailsort.learn.profiles import learning
from mailsort.sorter import thresholds


def use(context: Context, command: commands.UseProfile) -> Change:
    if command.kind:
        require_enough_for_a_profile(context)
    preferences = replace(context.ledger.preferences, profile=command.kind)
    return Change(command, [outcomes.DeciderSet(command.kind)], preferences)


def require_enough_for_a_profile(context: Context) -> None:
    if missing := learning.shortage([example for example, _ in context.preview().training.filed]):
        raise Refused(TooFewExamples(missing))


def junk(context: Context, command: commands.SetJunk) -> Change:
    return Change(command, preferences=replace(context.ledger.preferences, junk=command.learns))


def digest(context: Context, command: commands.SetDigest) -> Change:
    if command.how_often != "off" and not context.config.takes_command_mail:
        raise Refused(Because.NO_FEEDBACK_ADDRESS)
    preferences = replace(context.ledger.preferences, digest=command.how_often)
    return Change(command, [outcomes.DigestSet(command.how_often)], preferences)


def pause(context: Context, command: commands.Pause) -> Change:
    preferences = context.ledger.preferences
    if not command.folder:
        return _pausing(context, command, replace(preferences, paused=True))
    if command.folder == INBOX:
        raise Refused(Because.INBOX_DOES_NOT_PAUSE)
    folders = tuple(sorted({*preferences.paused_folders, context.folder(command.folder).id}))
    return _pausing(context, command, replace(preferences, paused_folders=folders))


def resume(context: Context, command: commands.Resume) -> Change:
    return _pausing(context, command, _resumed(context.ledger.preferences, command.folder))


def start(context: Context, command: commands.Start) -> Change:
    """For a user who is switched on already, it is `resume`."""
    preferences = context.ledger.preferences
    if not context.account.on_trial:
        return _pausing(context, command, _resumed(preferences, 0))
    if not context.config.lets_users_start:
        raise Refused(Because.ONLY_THE_ADMIN_STARTS)
    return Change(command, [outcomes.Started()], replace(preferences, opted_in=True, paused=False))


def paused_folders(context: Context, preferences: Preferences) -> list[str]:
    folders = context.ledger.folders.destinations()
    return [folder.name for folder in folders if folder.id in preferences.paused_folders]


def _resumed(preferences: Preferences, folder: int) -> Preferences:
    """With no folder, the pause of all sorting ends; or if there is none, each folder's does."""
    if preferences.paused and not folder:
        return replace(preferences, paused=False)
    still = tuple(id for id in preferences.paused_folders if folder and id != folder)
    return replace(preferences, paused_folders=still)


def _pausing(context: Context, command: Changing, preferences: Preferences) -> Change:
    said = outcomes.PauseSet(
        preferences.paused,
        paused_folders(context, preferences),
        context.account.on_trial,
        may_start=context.config.lets_users_start,
    )
    return Change(command, [said], preferences)


def caution(context: Context, command: commands.SetCaution) -> Change:
    preferences = replace(context.ledger.preferences, caution=command.level)
    threshold = thresholds(context.config).with_caution(command.level).file
    said = outcomes.CautionSet(command.level, threshold, preferences.profile)
    return Change(command, [said], preferences)


def new_address(context: Context, command: commands.NewAddress) -> Change:
    if not context.config.takes_command_mail:
        raise Refused(Because.NO_FEEDBACK_ADDRESS)
    return Change(command, renews_secret=True)
