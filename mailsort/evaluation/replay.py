"""Replay a mailbox: sort each day's mail with what was filed on earlier days, then learn that day.

Reads the Maildir and never writes to it.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mailsort.config import Folders, Server
from mailsort.errors import Problem
from mailsort.learn.decide import Thresholds, decide
from mailsort.learn.examples import Example, Origin, working_set
from mailsort.learn.filter import DESTINATIONS, Filter, Folder, Setup
from mailsort.learn.fit import fit
from mailsort.mail import wire
from mailsort.mail.keyword import Searchable
from mailsort.mail.message import Message, read
from mailsort.mail.mime import Unreadable
from mailsort.mail.terms import extract
from mailsort.mailbox.maildir import reading as maildir
from mailsort.mailbox.roles import Roles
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
    roles = Roles(names, Server())
    folders: list[Folder] = []
    files: list[tuple[float, Path, Folder]] = []
    on_disk = maildir.folders(path)
    for name, place in on_disk.items():
        kind = roles.kind(name)
        if kind in DESTINATIONS:
            folders.append(Folder(len(folders) + 1, name, kind))
        if kind in (*DESTINATIONS, "archive"):
            folder = folders[0 if kind == "archive" else -1]
            files += [(e.path.stat().st_mtime, e.path, folder) for e in maildir.entries(place)]
    files += [(p.stat().st_mtime, p, folders[0]) for p in _only_in_all_mail(on_disk, roles)]
    files.sort(key=lambda file: file[:2])
    mail = _read(files[-(newest or 0) :])
    if not mail:
        raise Problem(f"{path} holds no mail. Name a Maildir: the folder that holds cur and new.")
    mail.sort(key=Filed.example)
    return Mailbox(tuple(folders), mail)


def _only_in_all_mail(on_disk: dict[str, Path], roles: Roles) -> list[Path]:
    """Such mail was archived. The rest of All Mail is copies."""
    all_mail = [place for name, place in on_disk.items() if roles.kind(name) == "all"]
    if not all_mail:
        return []
    others = [place for name, place in on_disk.items() if roles.kind(name) not in ("all", "copies")]
    elsewhere = _by_identity(others)
    return [path for identity, path in _by_identity(all_mail).items() if identity not in elsewhere]


def _by_identity(places: list[Path]) -> dict[str, Path]:
    found = {}
    for place in places:
        for entry in maildir.entries(place):
            with suppress(OSError):
                found[wire.identity(maildir.read(entry.path))] = entry.path
    return found


def _read(files: list[tuple[float, Path, Folder]]) -> list[Filed]:
    mail, failures = [], []
    for time, path, folder in files:
        try:
            message = read(maildir.read(path))
        except OSError as error:
            failures.append(str(error))
        except Unreadable as error:
            failures.append(f"{path}: {error}")
        else:
            if not message.own:
                mail.append(Filed(time, folder, message, extract(message)[0], path))
    if failures:
        log.warning("left out %d file(s). The first: %s", len(failures), failures[0])
    return mail


def filters(mailbox: Mailbox) -> Iterator[tuple[Filter, list[Filed]]]:
    """Each day's mail, with the filter that earlier days give."""
    examples: list[Example] = []
    for day in mailbox.days():
        yield mailbox.learn(examples), day
        examples += [filed.example() for filed in day]


def outcomes(filter_: Filter, mail: Sequence[Filed], thresholds: Thresholds) -> list[Outcome]:
    return [
        Outcome(
            filed.time,
            filed.folder.name,
            decide(filter_, Searchable(filed.message), thresholds, explain=False),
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
