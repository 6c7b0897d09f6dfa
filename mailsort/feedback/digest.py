"""The digest, for those who switch it on. It lists only what really happened."""

from collections import defaultdict

from mailsort.commands.families.finding import reference
from mailsort.commands.families.history import step_of
from mailsort.feedback.replies import sending
from mailsort.feedback.replies.page import Page, count, faint, link, title
from mailsort.feedback.replies.wording.changes import summary_of
from mailsort.sync.account import Account
from mailsort.verdict import Verdict, VerdictRecord, percent

_PERIOD_SECONDS = {"daily": 86400, "weekly": 7 * 86400}
_CLOSE_BELOW, _CLOSE_ABOVE = 0.15, 0.05  # how near the threshold a call is close
_SHOWN = 10
_FILED, _FORWARDED, _DISCARDED, _CLOSE = range(4)  # the order of the sections


def write_if_due(account: Account) -> None:
    ledger, now = account.ledger, account.now
    how_often, since = ledger.preferences.digest, ledger.meta.get("digested", now)
    if how_often == "off" or not account.config.takes_command_mail:
        return
    if abs(now - since) < _PERIOD_SECONDS[how_often]:
        return
    page = _summary(account, since)
    if page.lines:
        page.offer("status", "digest off")
        sending.owe(account, page, f"Your {how_often} digest")
    ledger.meta.set("digested", now)


def _summary(account: Account, since: float) -> Page:
    page, ledger = Page(), account.ledger
    for (order, heading), records in sorted(_sections(account, since).items()):
        page.add("heading", f"{heading} ({len(records):,})")
        for record in records[:_SHOWN]:
            verdict, note = record.verdict, f" from {record.sender}"
            if order == _CLOSE:
                note = f" {percent(verdict.confidence)} for {verdict.best}, now in {verdict.folder}"
            why = link("why", f"why {reference(record.identity)}")
            page.item(title(record.subject), faint(note), why)
        page.more(len(records), _SHOWN)
    if entries := ledger.history.latest(since=since):
        page.add("heading", f"Learned ({count(len(entries), 'lesson')})")
        for entry in entries[:_SHOWN]:
            page.item(summary_of(step_of(ledger, entry)))
        page.more(len(entries), _SHOWN)
    return page


def _sections(account: Account, since: float) -> dict[tuple[int, str], list[VerdictRecord]]:
    acts = account.ledger.journal.forwards_since(since)
    forwarded = {act.identity: act.address for act in acts if act.state == "done"}
    sections: dict[tuple[int, str], list[VerdictRecord]] = defaultdict(list)
    for found in account.ledger.verdicts.since(since):
        record, verdict = found.record, found.record.verdict
        if found.outcome != "obeyed":
            continue
        if verdict.action == "discard":
            sections[_DISCARDED, "Discarded"].append(record)
        elif verdict.folder != "INBOX":
            sections[_FILED, f"Filed in {verdict.folder}"].append(record)
        if record.identity in forwarded:
            sections[_FORWARDED, f"Forwarded to {forwarded[record.identity]}"].append(record)
        if _is_close(verdict, account.config.sorting.threshold):
            sections[_CLOSE, "Close calls"].append(record)
    return sections


def _is_close(verdict: Verdict, threshold: float) -> bool:
    is_near = -_CLOSE_BELOW <= verdict.confidence - threshold <= _CLOSE_ABOVE
    return is_near and verdict.best != "INBOX" and verdict.basis in ("model", "keyword", "unsure")
