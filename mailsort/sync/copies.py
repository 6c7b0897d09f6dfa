"""Find the files of messages that the ledger knows."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from mailsort.learn.filter import Folder
from mailsort.mailbox.maildir import places
from mailsort.mailbox.maildir import reading as maildir
from mailsort.state.ledger import Ledger
from mailsort.state.users import User


class Copy(NamedTuple):
    identity: str
    folder: Folder
    entry: maildir.Entry


def copies(ledger: Ledger, user: User, identities: Collection[str]) -> Iterator[Copy]:
    wanted = {
        (folder, name): identity
        for identity in identities
        for folder, name, _ in ledger.folders.holding(identity)
    }
    holders = {folder for folder, _ in wanted}
    for folder in ledger.folders.present():
        if folder.id in holders:
            for entry in maildir.entries(places.path(user, folder.path)):
                if identity := wanted.get((folder.id, entry.name)):
                    yield Copy(identity, folder, entry)
