"""Tell a file restored from a backup from one that was moved, by its name, inode and links.

Here `guid` is the file's name, and `instance` is its inode and creation time. A move keeps the
instance, and a client's upload has a new guid. A restore brings back an old guid, in a new instance
or in one that is hard-linked to the backup. Dovecot gives a new guid to a message that is moved
back to where it was. No I/O.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from mailsort.mailbox.protocol import Evidence, Lineage

T = TypeVar("T")

_KEPT = 20  # guids and instances, of each message


class _File(NamedTuple):
    links: str
    instance: str
    guid: str


def of(ref: str, birth: str, links: int) -> str:
    return " ".join(_File(str(links), birth, ref.partition(",")[0]))


def evidence(provenance: str, folder: str, earlier: Lineage, copies: int) -> Evidence:
    file = _parsed(provenance)
    is_same, links = file.instance in earlier.instances, int(file.links)
    if is_same:  # once the original has been written anew, the old one lives on only in a backup
        is_doubtful = file.instance != earlier.instances[-1]
    else:  # some servers move by copying
        is_doubtful = any(guid == file.guid for _, guid in earlier.guids)
    return Evidence(
        is_restored=(folder, file.guid) in earlier.guids and (links > 1 or not is_same),
        may_be_restored=is_doubtful or links > copies,
        is_original=is_same,
    )


def lineage(earlier: Lineage, copies: Sequence[tuple[str, str]]) -> Lineage:
    files = [(folder, _parsed(provenance)) for folder, provenance in copies]
    return Lineage(
        _newest(earlier.guids, [(folder, file.guid) for folder, file in files]),
        _newest(earlier.instances, [file.instance for _, file in files if file.instance]),
    )


def _parsed(provenance: str) -> _File:
    return _File(*provenance.split(" ", 2))


def _newest(old: tuple[T, ...], new: list[T]) -> tuple[T, ...]:
    return (*(one for one in old if one not in new), *dict.fromkeys(new))[-_KEPT:]
