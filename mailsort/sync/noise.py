"""Take back what a ledger learned from compressed or encrypted files that were read as plain text.

Such a file gave a message with no sender and no subject, or none at all. It is done once for each
ledger, and the next scan reads those files again.
"""

from msgspec.structs import replace

from mailsort.state.ledger import Ledger

_DONE = "noise dropped"


def drop(ledger: Ledger) -> bool:
    """Returns whether there was any."""
    if ledger.meta.get(_DONE, False):
        return False
    noise = {e.identity for e in ledger.messages.entries() if not e.sender and not e.subject}
    for folder, _, stamp in ledger.folders.known():
        for name, file in ledger.folders.files(folder.id).items():
            if file.identity is None or file.identity in noise:
                ledger.folders.drop_file(folder.id, name)
        ledger.folders.stamp(folder.id, replace(stamp, settled=False))
    for identity in noise:
        ledger.messages.drop(identity)
    ledger.meta.set(_DONE, True)
    return bool(noise)
