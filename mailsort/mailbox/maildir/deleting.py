"""Delete a folder that holds no mail.

No mail can be lost, since the system refuses to remove a directory that has a file in it. A
delivery that comes too late finds no folder, and goes to INBOX.
"""

from pathlib import Path

from mailsort.mailbox.maildir import delivery, reading

_BOXES = ("tmp", "new", "cur")  # in the order in which a message passes through them
_SERVERS_FILES = ("dovecot", "maildirfolder")  # how their names start


def if_empty(maildir: Path, folder: Path) -> bool:
    """Returns whether it has gone."""
    if folder.is_dir():
        delivery.make_folder(maildir, folder)  # a deletion may have been cut short
    if not reading.is_folder(maildir, folder):
        return not folder.exists()
    others = [path for path in folder.iterdir() if path.name not in _BOXES]
    has_subfolder = any(path.name.startswith(f"{folder.name}.") for path in maildir.iterdir())
    if has_subfolder or not all(path.name.startswith(_SERVERS_FILES) for path in others):
        return False
    boxes = [folder / box for box in _BOXES if (folder / box).exists()]
    if any(any(box.iterdir()) for box in boxes):
        return False
    try:
        for box in boxes:
            box.rmdir()
        for path in others:
            path.unlink()
        folder.rmdir()
    except OSError:  # mail has come just now, or the server has opened it
        delivery.make_folder(maildir, folder)
        delivery.prepare(maildir, folder)
        return False
    return True
