"""Subscribe to a folder, so that mail clients show it, or end that. No mail is touched.

Dovecot does it where it can be asked, since it may keep its list outside the Maildir. Otherwise the
list in the Maildir is replaced by a rename.
"""

import logging
import os
import subprocess
from pathlib import Path

from mailsort.config import Names
from mailsort.mailbox.maildir import places, reading
from mailsort.mailbox.maildir.homes import Home
from mailsort.state import files

log = logging.getLogger(__name__)

_HEADER = [b"V\t2", b""]  # a list without it has the layout's separator between levels, not a tab
_DOVEADM_SECONDS = 30


def change(home: Home, doveadm: Names, folder: str, is_wanted: bool) -> None:
    if doveadm and home.server.separator:  # or else Dovecot's name for the folder is not known
        verb = "subscribe" if is_wanted else "unsubscribe"
        [mailbox] = places.mailboxes(home, folder)
        try:
            subprocess.run(
                [*doveadm, "mailbox", verb, "-u", home.address, "--", mailbox],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=_DOVEADM_SECONDS,
            )
            return
        except (OSError, subprocess.SubprocessError) as error:
            log.info("%s: subscribing without doveadm: %s", home.address, type(error).__name__)
    _rewrite(home, places.path(home, folder), is_wanted)


def _rewrite(home: Home, folder: Path, is_wanted: bool) -> None:
    path, place = home.maildir / "subscriptions", folder.relative_to(home.maildir)
    lines = (reading.read(path).splitlines() if os.path.lexists(path) else []) or _HEADER
    separator = "." if place.name.startswith(".") else "/"
    name = str(place).removeprefix(".")
    if lines[: len(_HEADER)] == _HEADER:
        name = name.replace(separator, "\t")
    line = os.fsencode(name)
    if (line in lines) != is_wanted:
        changed = [*lines, line] if is_wanted else [other for other in lines if other != line]
        files.write(path, [one + b"\n" for one in changed])
