"""Learn a mailbox during `setup`, and show the user what mailsort would do with their mail.

Mail is moved only if they answer yes.
"""

import dataclasses
import time
from itertools import takewhile

from msgspec.structs import replace

from mailsort import sync, training
from mailsort.admin.setup import dialogue, typed
from mailsort.commands import last_month, policy
from mailsort.commands.command import Suggest
from mailsort.commands.context import Context
from mailsort.commands.outcomes import FoldersFilled, NotMade
from mailsort.commands.session import Session
from mailsort.config import Config
from mailsort.feedback import queue, welcome
from mailsort.feedback.language.outcomes import NotDone
from mailsort.feedback.replies import render
from mailsort.feedback.replies.page import Line, Page
from mailsort.feedback.replies.wording import page_of
from mailsort.feedback.replies.wording.month import word_month
from mailsort.mailbox import users
from mailsort.state import enrolment
from mailsort.sync.scan import Progress


def show(config: Config, address: str, progress: Progress) -> bool:
    """Returns whether the account is already switched on. If so, it is only read."""
    user, as_if_on = users.find(config, address), _without_trial(config)
    dialogue.say("", "Reading your mail, to learn how you file it.")
    with sync.synced(config, user, time.time(), afresh=True, progress=progress) as account:
        training.publish(account.ledger, config, user)
        if enrolment.mode(config, user, account.ledger.preferences) == "on":
            return True
        context = Context(dataclasses.replace(account, config=as_if_on))
        code = ""
        if welcome.has_folders(context):
            _last_month(context)
        else:
            code = _suggest(context)
    question = "Make these folders, and move that mail there now? (yes/no)"
    if code and dialogue.ask(question, typed.is_yes, "no", unattended="no"):
        told = queue.tell(as_if_on, user, f"confirm {code}", time.time())
        result = [one for one in told.outcomes if isinstance(one, FoldersFilled | NotDone)]
        _print([line for line in page_of(result, told.page.names).lines if line.kind != "offer"])
    return False


def _without_trial(config: Config) -> Config:
    """`suggest` makes no folders on trial."""
    sorting = replace(config.sorting, trial=False, trial_users=(), pilot_users=(), untouched=False)
    return replace(config, sorting=sorting)


def _last_month(context: Context) -> None:
    page = Page()
    word_month(last_month.replayed(context), page, names_sweep=False)
    with context.ledger.transaction():
        context.keep_meanings()
    _print(page.lines)


def _suggest(context: Context) -> str:
    """Returns the code that confirms the proposals, if there are any."""
    for outcome in Session(context, policy.SECRET).run(Suggest()):
        if isinstance(outcome, NotMade):
            lines = page_of(outcome.would, context.ledger.folders.names()).lines
            _print(list(takewhile(lambda line: line.kind != "heading", lines)))
            dialogue.say("")
            return outcome.code
    dialogue.say(
        "",
        "There is too little filed mail to learn from yet. Make a folder, and drag three messages"
        " of a kind there: the next one follows.",
    )
    return ""


def _print(lines: list[Line]) -> None:
    dialogue.say("", *render.text(Page(lines=lines)).splitlines())
