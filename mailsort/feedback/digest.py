"""Send the digest to those who have switched it on."""

from mailsort.commands.context import Context
from mailsort.commands.families import recent
from mailsort.feedback.replies import sending
from mailsort.feedback.replies.wording import page_of
from mailsort.sync.account import Account


def write_if_due(account: Account) -> None:
    ledger, now = account.ledger, account.now
    how_often, since = ledger.preferences.digest, ledger.meta.get("digested", now)
    if how_often == "off" or not account.config.takes_command_mail:
        return
    if abs(now - since) < recent.PERIOD_SECONDS[how_often]:
        return
    report = recent.digest(Context(account), since)
    if not report.is_empty:
        page = page_of([report], ledger.folders.names())
        page.offer("status", "digest off")
        sending.owe(account, page, f"Your {how_often} digest")
    ledger.meta.set("digested", now)
