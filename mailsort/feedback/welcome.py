"""Send each user one welcome mail, whose advice depends on what their mailbox holds.

A user on trial who may switch sorting on gets an invitation first.
"""

from collections.abc import Sequence

from mailsort.commands import last_month, policy, proposing
from mailsort.commands.command import Suggest
from mailsort.commands.context import Context
from mailsort.commands.outcomes import NotMade, Outcome
from mailsort.commands.session import Session
from mailsort.feedback.replies import sending
from mailsort.feedback.replies.page import Page, faint, strong
from mailsort.feedback.replies.wording import word
from mailsort.feedback.replies.wording.month import word_month
from mailsort.state import accounts, enrolment
from mailsort.sync.account import Account

_FEW_FILED = 10  # examples in folders; a user with fewer has none to speak of


def write_if_due(account: Account) -> None:
    config, ledger = account.config, account.ledger
    if not (config.learning.welcome and config.takes_command_mail):
        return
    mode = enrolment.mode(config, account.user, ledger.preferences)
    if ledger.meta.get("welcomed", False):
        return
    may_invite = mode == "trial" and config.sorting.opt_in and not ledger.meta.get("invited", False)
    if not (mode == "on" or may_invite):
        return
    context = Context(account)
    if mode == "on":
        _welcome(context)
        ledger.meta.set("welcomed", True)
    else:
        _invite(context)
        ledger.meta.set("invited", True)
    context.keep_meanings()


def _welcome(context: Context) -> None:
    page, subject = Page(), "Your mail now sorts itself"
    if has_folders(context):
        page.say("mailsort now files your new mail in your own folders, the way that you do.")
        _for_a_filer(context, page)
    elif held := [one for one in _suggest(context) if isinstance(one, NotMade)]:
        subject = "Shall mailsort sort your INBOX?"
        page.say("mailsort can file your mail for you, and has some folders to propose.")
        word(held[0], page)
    else:
        subject = "Your mail can sort itself"
        page.say(
            "mailsort can file your new mail for you. Make a folder, and drag three messages of a"
            " kind there: the next one follows. Or once newsletters and the like pile up, reply ",
            strong("suggest"),
            ", and it proposes folders for them.",
        )
    _how_it_works(context, page)
    page.offer("help", "status", "digest weekly")
    sending.owe(context.account, page, subject, "welcome")


def _suggest(context: Context) -> Sequence[Outcome]:
    """As if the user had asked."""
    return Session(context, policy.SECRET).run(Suggest())


def _invite(context: Context) -> None:
    page = Page()
    page.say("mailsort can file your new mail for you. ", strong("It moves nothing until you say."))
    if has_folders(context):
        word_month(last_month.replayed(context), page)
    elif proposed := proposing.proposals(context):
        names = ", ".join(f"{one.folder} ({len(one.mail):,})" for one in proposed)
        page.say(f"It would begin by proposing these folders for your INBOX: {names}.")
    page.say(
        "Reply ",
        strong("start"),
        " to switch it on. Until then, ",
        strong("status"),
        " tells what it would have done with your new mail.",
    )
    page.offer("start", "status")
    _address(context, page)
    sending.owe(context.account, page, "Your mail could sort itself", "welcome")


def has_folders(context: Context) -> bool:
    plain = {folder.id for folder in context.ledger.folders.present() if folder.kind == "plain"}
    filed = sum(example.folder in plain for example in context.ledger.messages.examples())
    return filed >= _FEW_FILED


def _for_a_filer(context: Context, page: Page) -> None:
    month = last_month.replayed(context)
    word_month(month, page)
    if month.backlog:
        page.offer("sweep")
    proposed = proposing.shown(context, proposing.proposals(context))
    if names := ", ".join(one.folder for one in proposed if one.is_new):
        page.say(f"Other mail piles up in INBOX, and could have folders too: {names}.")
        page.offer("suggest")


def _how_it_works(context: Context, page: Page) -> None:
    page.add("heading", "How it works")
    page.item("When it is not sure, the message stays in INBOX.")
    page.item("To teach it, drag a message to the folder where it belongs, or back to INBOX.")
    page.item("It never moves a message that you have placed. Your own filter rules come first.")
    page.say("You can also reply to this message with commands, one a line:")
    page.item(strong("recent"), " lists what it has moved, each with its fix.")
    page.item(strong("why"), " and some words of a subject explains where a message went.")
    page.item(strong("pause"), " leaves all new mail in INBOX.")
    _address(context, page)


def _address(context: Context, page: Page) -> None:
    address = accounts.secret_address(context.config, context.account.user, context.ledger.secret)
    page.say("Your address for commands is ", strong(address))
    page.say(faint("Keep it to yourself: whoever knows it can change your filter."))
