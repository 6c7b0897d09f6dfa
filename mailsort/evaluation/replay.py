"""Replay a mailbox: sort each day's mail with what was filed on earlier days, then learn that day.

Reads the Maildir and never writes to it.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mailsort.config import Folders
from mailsort.errors import Problem
from mailsort.learn.decide import Thresholds, decide
from mailsort.learn.examples import Example, Origin, working_set
from mailsort.learn.filter import DESTINATIONS, Filter, Folder, Setup
from mailsort.learn.fit import fit
from mailsort.mail.keyword import Searchable
from mailsort.mail.message import Message, read
from mailsort.mail.mime import Unreadable
from mailsort.mail.terms import extract
from mailsort.store import maildir
from mailsort.store.folder_names import kind_of, special_names
from mailsort.verdict import Verdict

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Filed:
    """A message, and where its owner keeps it."""

    time: float
    folder: Folder
    message: Message
    terms: bytes
    path: Path

    def example(self) -> Example:
        identity, sender = self.message.identity, self.message.sender
        return Example(self.time, Origin.FOUND, identity, self.folder.id, sender)


@dataclass(frozen=True)
class Mailbox:
    folders: tuple[Folder, ...]
    mail: list[Filed]  # oldest first

    def days(self) -> list[list[Filed]]:
        return [list(day) for _, day in groupby(self.mail, lambda filed: filed.time // 86400)]

    def learn(self, examples: Iterable[Example]) -> Filter:
        chosen = working_set(list(examples))
        terms = {filed.message.identity: filed.terms for filed in self.mail}
        names = {folder.id: folder.name for folder in self.folders}
        model = fit(names, chosen, [terms[e.identity] for e in chosen], hold_out=False)
        return Filter(Setup(self.folders), model)


@dataclass(frozen=True)
class Outcome:
    time: float
    truth: str
    verdict: Verdict


def load(path: Path, names: Folders, newest: int | None = None) -> Mailbox:
    """Archived mail counts as INBOX's. Sent, Drafts, Trash and mailsort's replies do not count."""
    if not path.is_dir():
        raise Problem(f"{path} is not a folder. Name a Maildir: the folder that holds cur and new.")
    special = special_names(names)
    folders: list[Folder] = []
    files: list[tuple[float, Path, Folder]] = []
    for name, place in maildir.folders(path).items():
        kind = kind_of(name, special)
        if kind in DESTINATIONS:
            folders.append(Folder(len(folders) + 1, name, kind))
        if kind in (*DESTINATIONS, "archive"):
            folder = folders[0 if kind == "archive" else -1]
            files += [(e.path.stat().st_mtime, e.path, folder) for e in maildir.entries(place)]
    files.sort(key=lambda file: file[:2])
    mail = [filed for file in files[-(newest or 0) :] if (filed := _filed(*file))]
    if not mail:
        raise Problem(f"{path} holds no mail. Name a Maildir: the folder that holds cur and new.")
    mail.sort(key=Filed.example)
    return Mailbox(tuple(folders), mail)


def _filed(time: float, path: Path, folder: Folder) -> Filed | None:
    try:
        message = read(maildir.read(path))
    except (OSError, Unreadable) as error:
        log.warning("left out %s: %s", path, error)
        return None
    return None if message.own else Filed(time, folder, message, extract(message)[0], path)


def filters(mailbox: Mailbox) -> Iterator[tuple[Filter, list[Filed]]]:
    """Each day's mail, with the filter that earlier days give."""
    examples: list[Example] = []
    for day in mailbox.days():
        yield mailbox.learn(examples), day
        examples += [filed.example() for filed in day]


def outcomes(sorter: Filter, mail: Sequence[Filed], thresholds: Thresholds) -> list[Outcome]:
    return [
        Outcome(
            filed.time,
            filed.folder.name,
            decide(sorter, Searchable(filed.message), thresholds, explain=False),
        )
        for filed in mail
    ]


def figures(results: Sequence[Outcome], folder: str | None = None) -> dict[str, float | None]:
    """The four figures, as fractions, overall or for one folder. None: nothing to count."""
    belongs = [o for o in results if folder in (None, o.truth)]
    moved = [o for o in results if o.verdict.folder != "INBOX"]
    return {
        "messages": len(belongs),
        "accuracy": _share(o.verdict.best == o.truth for o in belongs),
        "coverage": _share(o.verdict.folder != "INBOX" for o in belongs if o.truth != "INBOX"),
        "precision": _share(
            o.verdict.folder == o.truth for o in moved if folder in (None, o.verdict.folder)
        ),
        "inbox_errors": _share(
            o.verdict.folder != "INBOX" and folder in (None, "INBOX", o.verdict.folder)
            for o in results
            if o.truth == "INBOX"
        ),
    }


def by_folder(results: Sequence[Outcome]) -> dict[str, dict[str, float | None]]:
    """The largest folder first."""
    sizes = Counter(outcome.truth for outcome in results)
    return {name: figures(results, name) for name, _ in sizes.most_common()}


def _share(cases: Iterable[bool]) -> float | None:
    counted = list(cases)
    return sum(counted) / len(counted) if counted else None
