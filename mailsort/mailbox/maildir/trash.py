"""Choose the folder that takes a user's discards. It may have to be made first."""

from pathlib import Path

from mailsort.config import Config
from mailsort.learn.filter import Folder
from mailsort.mailbox import spelling
from mailsort.mailbox.maildir import places
from mailsort.mailbox.roles import Roles
from mailsort.state.users import User

_NAMES_TO_MAKE = ("Trash", "Deleted Items")  # the second is for where lazy_expunge has the first


def choose(config: Config, user: User) -> Folder:
    """The server's \\Trash, or else the user's topmost Trash folder, or else a new one."""
    roles, on_disk = Roles(config.folders, user.server), places.folders(user)
    marked = roles.marked_trash()
    if marked:
        names = [spelling.name(levels) for levels in marked]
    else:
        names = [name for name in on_disk if roles.kind(name) == "trash"]
        names.sort(key=lambda name: (name.count("/"), name != "Trash"))
    for name in names:
        if name in on_disk:
            return Folder(0, name, "trash", places.of_path(user, on_disk[name]))

    levels = marked[0] if marked else _levels_to_make(config, roles)
    path = user.maildir / spelling.directory(user.server, levels, _is_nested(user, on_disk))
    return Folder(0, spelling.name(levels), "trash", places.of_path(user, path))


def _levels_to_make(config: Config, roles: Roles) -> spelling.Levels:
    for name in (*(config.folders.trash or ()), *_NAMES_TO_MAKE):
        if roles.kind(name) == "trash":
            return tuple(name.split("/"))
    return next((name,) for name in _NAMES_TO_MAKE if roles.kind(name) != "expunged")


def _is_nested(user: User, on_disk: dict[str, Path]) -> bool:
    if user.server.layout:
        return user.server.layout == "fs"
    inside = [path for path in on_disk.values() if user.maildir in path.parents]
    return any(not path.name.startswith(".") for path in inside)
