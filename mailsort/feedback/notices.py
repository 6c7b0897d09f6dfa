"""Notify a user when a forward has failed, or a folder's forward or discard is switched off."""

from collections import defaultdict

from msgspec.structs import replace

from mailsort.feedback.replies import sending
from mailsort.feedback.replies.page import Page, count, faint, strong, title
from mailsort.state.ledger.journal import Act
from mailsort.sync.account import Account

_DAY = 86400
_SHOWN = 10


def doubted_folders(account: Account) -> None:
    ledger, page = account.ledger, Page()
    for known in ledger.folders.known():
        doubt, name = known.doubt, known.folder.name
        if not doubt or doubt.told or not known.present:
            continue
        ledger.folders.put(known._replace(doubt=replace(doubt, told=True)), known)
        if action := ledger.preferences.action(known.folder.id):
            was = "as before" if doubt.old_name == name else f"that was called {doubt.old_name}"
            page.say(
                "mailsort is not sure that ",
                strong(name),
                f" is the same folder {was}. So its {action.kind} is switched off, and its new mail"
                " is only filed.",
            )
            if doubt.mail:
                page.say("If the folder's old mail comes back, so does that.")
            page.offer(f"forward {name}: {action.address}" if action.address else f"discard {name}")
    if page.lines:
        sending.owe(account, page, "A forward or discard is switched off")


def failed_forwards(account: Account) -> None:
    """At most once a day."""
    ledger, now = account.ledger, account.now
    acts = ledger.journal.untold()
    if not acts or abs(now - ledger.meta.get("told of forwards", 0.0)) < _DAY:
        return
    groups: dict[tuple[str, str], list[Act]] = defaultdict(list)
    for act in acts:
        groups[act.address, act.reason].append(act)
        ledger.journal.told(act)
    page = Page()
    for (address, reason), group in groups.items():
        page.say(f"{count(len(group))} could not be sent on to ", strong(address), f": {reason}.")
        for act in group[:_SHOWN]:
            for found in ledger.verdicts.about(act.identity)[:1]:
                page.item(title(found.record.subject), faint(f" in {found.record.verdict.folder}"))
        page.more(len(group), _SHOWN)
    page.say("Your own copies were delivered as usual.")
    sending.owe(account, page, "Some mail was not forwarded")
    ledger.meta.set("told of forwards", now)
