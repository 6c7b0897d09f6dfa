"""Send a user the digest of sorted mail, as often as they have chosen.

By default it comes only when filed mail has stayed unread, or after the first week of a trial
that the user may end. Of any other trial, users are not told.
"""

from mailsort.commands import track_record
from mailsort.commands.context import Context
from mailsort.commands.families import recent
from mailsort.commands.outcomes import Outcome
from mailsort.feedback.replies import clearing, sending
from mailsort.sync.account import Account

_DAY, _WEEK = recent.PERIOD_SECONDS["daily"], recent.PERIOD_SECONDS["weekly"]


def write_if_due(account: Account) -> None:
    how_often = account.ledger.preferences.digest
    if not account.config.takes_command_mail:
        return
    if how_often in recent.PERIOD_SECONDS:
        _regular(account, how_often)
    elif how_often == "unread" and account.on_trial:
        _first_week_of_trial(account)
    elif how_often == "unread":
        _left_unread(account)


def _regular(account: Account, how_often: str) -> None:
    """It takes the place of the last one, so if that is unread, it covers that one's days too."""
    ledger, now = account.ledger, account.now
    since = ledger.meta.get("digested", now)
    if abs(now - since) < recent.PERIOD_SECONDS[how_often]:
        return
    report = recent.digest(Context(account), since)
    if not report.is_empty:
        if clearing.has_unread(account, "digest"):
            since = min(since, ledger.meta.get("digest began", since))
            report = recent.digest(Context(account), since)
        _owe(account, report, f"Your {how_often} digest", "status")
        ledger.meta.set("digest began", since)
    ledger.meta.set("digested", now)


def _left_unread(account: Account) -> None:
    """At most once a day, and only with news. It repeats what the last one had, if still unread."""
    ledger, now = account.ledger, account.now
    if abs(now - ledger.meta.get("told of unread", 0.0)) < _DAY:
        return
    until = now - recent.UNREAD_SECONDS
    looked = ledger.meta.get("unread until", 0.0)
    looked = looked if looked <= now else 0.0  # the clock has been put back
    if not ledger.verdicts.has_filed_unread(looked, until):
        return
    report = recent.left_unread(Context(account))
    if any(deed.message.time > looked for deed, _ in report.listed):
        _owe(account, report, "Filed mail that you have not read")
        ledger.meta.set("told of unread", now)
    ledger.meta.set("unread until", until)


def _first_week_of_trial(account: Account) -> None:
    config, ledger = account.config, account.ledger
    if not config.lets_users_start or ledger.meta.get("told of trial", False):
        return
    began = ledger.verdicts.first_on_trial()
    if began is None or account.now - began < _WEEK:
        return
    if trial := track_record.of_trial(ledger):
        _owe(account, trial, "Your trial so far", "recent", "start")
        ledger.meta.set("told of trial", True)


def _owe(account: Account, report: Outcome, subject: str, *offers: str) -> None:
    page = sending.page_for(account, [report])
    page.offer(*offers, "digest off")
    sending.owe(account, page, subject, "digest")
