"""Mail that mailsort writes unasked: one welcome, and word of what it has not done as told."""

from collections import defaultdict

from msgspec.structs import replace

from mailsort.feedback.replies import sending
from mailsort.feedback.replies.page import Page, count, faint, strong, title
from mailsort.sorter import on_trial
from mailsort.state import accounts
from mailsort.state.ledger.journal import Act
from mailsort.sync.account import Account

_DAY = 86400
_SHOWN = 10


def welcome(account: Account) -> None:
    config, user, ledger = account.config, account.user, account.ledger
    wanted = config.learning.welcome and config.takes_command_mail and not on_trial(config, user)
    if not wanted or ledger.meta.get("welcomed", False):
        return
    page = Page()
    page.say(
        "mailsort now files your new mail in your own folders, the way you have filed it so far."
    )
    page.item("When it is not sure, the message stays in INBOX.")
    page.item("To teach it, drag a message to the folder where it belongs, or back to INBOX.")
    page.item(
        "It never moves a message that you have placed, and your own filter rules come first."
    )
    page.say("You can also reply to this message with commands, one a line:")
    page.item(strong("add Invoices: invoice"), " gives a folder a keyword.")
    page.item(strong("why"), " and some words of a subject explains where a message went.")
    page.item(strong("pause"), " leaves all new mail in INBOX.")
    address = accounts.secret_address(config, user, ledger.secret)
    page.say("Your address for commands is ", strong(address))
    page.say("Keep it to yourself: whoever knows it can change your filter.")
    page.offer("help", "status", "digest weekly")
    sending.owe(account, page, "Your mail now sorts itself")
    ledger.meta.set("welcomed", True)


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
