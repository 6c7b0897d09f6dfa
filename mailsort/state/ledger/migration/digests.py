"""Give the default digest setting to users of format 1 or 2 who never chose one.

Those formats stored "off" for them.
"""

import sqlite3

from msgspec.structs import replace

from mailsort.learn.preferences import Preferences
from mailsort.state.ledger.history import History
from mailsort.state.ledger.meta import Meta


def default_unless_chosen(db: sqlite3.Connection) -> None:
    """Also in history, so that undoing another command does not switch the digest off."""
    meta, history, default = Meta(db), History(db), Preferences().digest
    preferences, entries = meta.get("preferences", Preferences()), history.latest()
    was_on = bool(meta.get("digested", 0.0))
    if preferences.digest != "off" or was_on or any(e.summary == "digest off" for e in entries):
        return
    meta.set("preferences", replace(preferences, digest=default))
    for entry in entries:
        if patch := entry.before.preferences:
            patch = replace(patch, settings=replace(patch.settings, digest=default))
            history.amend(entry, replace(entry.before, preferences=patch))
