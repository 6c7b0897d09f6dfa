"""Decide whether a change is made at once, or held until the user confirms it.

Only the commands listed for the asker's kind of authentication are made at once. Anything that is
not listed is held.
"""

from collections.abc import Callable

from mailsort.commands import command as commands
from mailsort.commands.change import Change
from mailsort.commands.command import Changing
from mailsort.commands.outcomes import Hold, Panel
from mailsort.learn.examples import INBOX
from mailsort.mail.keyword import Keyword

# What an asker has proved.
ADMIN = "admin"  # they have a shell on the server
SECRET = "secret"  # they know the secret address, or answer a message from mailsort
PAGE = "page"  # they have signed in with a link from their own INBOX
LOGIN = "login"  # the user sent it, but a stranger may have chosen its words

_ORDINARY = (
    commands.AddKeywords, commands.SetWeights, commands.RaiseKeywords, commands.LowerKeywords,
    commands.RemoveKeywords, commands.MakeRule, commands.Block, commands.Unblock, commands.Belongs,
    commands.Forget, commands.Undo, commands.Keep, commands.SetTidy, commands.SetCaution,
    commands.SetJunk, commands.SetDigest, commands.UseProfile, commands.Pause, commands.Resume,
    commands.Start, commands.NewAddress,
)  # fmt: skip
_MADE_AT_ONCE: dict[str, tuple[type[Changing], ...]] = {
    ADMIN: (*_ORDINARY, commands.Forward),
    SECRET: _ORDINARY,
    PAGE: _ORDINARY,
}
_WHY_HELD: dict[type[Changing], Hold] = {
    commands.Forward: "forward",
    commands.Discard: "discard",
    commands.Sweep: "sweep",
    commands.Suggest: "suggest",
}

# A change that re-routes this share of the filed mail is more often a slip than a wish.
_WALL_SHARE = 0.2
_WALL_LEAST = 5


def is_trusted(asker: str) -> bool:
    """Whether the words are surely the asker's own."""
    return asker in _MADE_AT_ONCE


def hold(change: Change, asker: str, panel: Callable[[], Panel]) -> Hold | None:
    """Why it waits for `confirm`, or None. The panel takes time, and is asked for if needed."""
    kind = type(change.command)
    is_allowed = kind in _MADE_AT_ONCE.get(asker, ())
    if not is_allowed and kind in _WHY_HELD:
        return _WHY_HELD[kind]
    if change.undoes and change.undoes.revives and not (asker == ADMIN and change.undoes.is_recent):
        return "revival"
    if change.undoes and change.undoes.takes_back_old_moves:
        return "old moves"
    if _may_be_a_slip(change.command) and _is_wall_of_red(panel()):
        return "wall of red"
    return None if is_allowed else "unproven"


def _may_be_a_slip(command: Changing) -> bool:
    """Some commands say exactly what they do, however much mail that re-routes."""
    if isinstance(command, commands.Block):
        return not all(map(_is_one_sender, command.senders))
    if isinstance(command, commands.MakeRule) and command.rule.folder == INBOX:
        return not any(map(_is_one_sender, command.rule.keywords))
    return not isinstance(command, commands.Belongs | commands.Undo | commands.SetCaution)


def _is_one_sender(keyword: Keyword) -> bool:
    return keyword.field == "from" and "@" in keyword.text[1:-1]


def _is_wall_of_red(panel: Panel) -> bool:
    return len(panel.rerouted) >= max(_WALL_LEAST, _WALL_SHARE * sum(panel.after))
