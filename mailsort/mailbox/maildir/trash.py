"""Choose the folder that takes a user's discards. It may have to be made first."""

from mailsort.mailbox import spelling
from mailsort.mailbox.maildir import places
from mailsort.mailbox.maildir.homes import Home
from mailsort.mailbox.protocol import Listed
from mailsort.mailbox.roles import Roles


def choose(home: Home, roles: Roles) -> Listed:
    on_disk = places.folders(home)
    name = roles.trash_among(on_disk)
    if name:
        return Listed(name, "trash", places.of_path(home, on_disk[name]))
    levels = roles.trash_to_make()
    path = places.for_new(home, on_disk, levels)
    return Listed(spelling.name(levels), "trash", places.of_path(home, path))
