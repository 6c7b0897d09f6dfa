"""Match the mailbox's folders to those in the ledger, across renames, deletions and restores.

A folder is recognised by its name, its mail and its mark (over IMAP, its UIDVALIDITY). Two of these
make a match certain. With only one, the folder keeps its examples, keywords and rules, but neither
forwards nor discards.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Folder
from mailsort.state.ledger.folders import Doubt, Known
from mailsort.sync.scanned import Scanned

_RESTORE_SECONDS = 30 * 86400  # after this, a deleted folder's name is free for a new one
_BLINK_SECONDS = 3600  # an empty folder that is back within this was not deleted by its user
_SAMPLE = 50  # messages by which a doubted folder is known again

MailOf = Callable[[int], set[str]]  # what a known folder held


@dataclass(frozen=True)
class Match:
    scanned: Scanned
    old: Known | None
    new: Known

    @property
    def was_rebuilt(self) -> bool:
        """It has come back, or been made anew. What has appeared in it was not dragged there."""
        old = self.old
        if not old:
            return False
        is_anew = bool(old.mark and old.mark != self.new.mark)
        return not old.present or is_anew or self.scanned.is_rolled_back


def match(known: list[Known], found: list[Scanned], mail_of: MailOf, now: float) -> list[Match]:
    mail_of = cache(mail_of)
    pairs = _pairs(known, found, mail_of, now)
    next_id = max((old.folder.id for old in known), default=INBOX - 1) + 1
    matches = []
    for index, scanned in enumerate(found):
        listed = scanned.listed
        if index in pairs:
            old, is_sure = pairs[index]
            folder = Folder(old.folder.id, listed.name, listed.kind, listed.ref, old.folder.since)
            doubt = _doubt(old, scanned, is_sure, mail_of)
        else:
            since = 0 if not known and (scanned.copies or scanned.has_older) else now
            old, folder, doubt = (
                None,
                Folder(next_id, listed.name, listed.kind, listed.ref, since),
                None,
            )
            next_id += 1
        matches.append(Match(scanned, old, Known(folder, listed.mark, scanned.cursor, None, doubt)))
    return matches


def _pairs(
    known: list[Known], found: list[Scanned], mail_of: MailOf, now: float
) -> dict[int, tuple[Known, bool]]:
    """For each listed folder that is a known one, by its index: which, and whether that is sure."""
    pairs = {0: (known[0], True)} if known else {}
    present = {(old.folder.name, old.mark): old for old in known[1:] if old.present}
    for index, scanned in enumerate(found[1:], 1):
        name = scanned.listed.name
        if old := present.get((name, scanned.listed.mark)) or present.get((name, "")):
            pairs[index] = old, True
    taken = {old.folder.id for old, _ in pairs.values()}
    marks = {scanned.listed.mark for scanned in found} - {""}
    claims = []
    for index, scanned in enumerate(found):
        for old in known if index not in pairs else ():
            if old.folder.id in taken:
                continue
            if claim := _claim(old, scanned, mail_of, now, old.mark in marks):
                claims.append((claim, index, old))
    for (is_sure, *_), index, old in sorted(claims, key=lambda claim: claim[0], reverse=True):
        if index not in pairs and old.folder.id not in taken:
            pairs[index] = old, is_sure
            taken.add(old.folder.id)
    return pairs


def _claim(
    old: Known, scanned: Scanned, mail_of: MailOf, now: float, is_mark_listed: bool
) -> tuple[bool, int, bool, bool, float] | None:
    """How strongly a listed folder is a known one; the greater the stronger."""
    had, has = mail_of(old.folder.id), scanned.mail
    shared = len(had & has)
    away = 0.0 if old.gone is None else now - old.gone
    same_name = old.folder.name == scanned.listed.name
    same_mark = bool(old.mark) and old.mark == scanned.listed.mark
    some_mail = shared > 0 and 2 * shared >= min(len(had), len(has))
    its_mail = shared > 0 and 2 * shared >= max(len(had), len(has))
    is_still_empty = not (had or has or is_mark_listed) and away <= _BLINK_SECONDS
    is_sure = (same_name and (some_mail or same_mark or is_still_empty)) or (
        same_mark and some_mail
    )
    is_likely = away <= _RESTORE_SECONDS and (
        same_name or (old.present and its_mail) or (same_mark and not had)
    )
    return (is_sure, shared, same_mark, same_name, -away) if is_sure or is_likely else None


def _doubt(old: Known, scanned: Scanned, is_sure: bool, mail_of: MailOf) -> Doubt | None:
    doubt = old.doubt
    if not (is_sure or doubt):
        is_renamed = old.folder.name != scanned.listed.name  # its mail is no further proof then
        sample = () if is_renamed else tuple(sorted(mail_of(old.folder.id))[:_SAMPLE])
        return Doubt(old.folder.name, sample)
    if doubt and doubt.mail and 2 * len(scanned.mail.intersection(doubt.mail)) >= len(doubt.mail):
        return None
    return doubt
