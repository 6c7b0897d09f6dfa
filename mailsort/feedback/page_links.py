"""Make sign-in links for the web page, when its sign-in form or `mailsort page` asks for one."""

import time

from mailsort import sync
from mailsort.commands import planning
from mailsort.commands.command import ShowPageLink
from mailsort.commands.context import Context
from mailsort.commands.outcomes import PageLink
from mailsort.config import Config
from mailsort.feedback import upkeep
from mailsort.feedback.replies import sending
from mailsort.feedback.replies.page import faint
from mailsort.feedback.replies.wording import page_of
from mailsort.state.accounts import User
from mailsort.sync.account import Account
from mailsort.training import publish


def send(config: Config, user: User) -> None:
    """Into the user's own INBOX. Anyone may have asked."""
    if not upkeep.is_wanted(config, user):
        return
    with sync.synced(config, user, time.time()) as account:
        page = page_of([new(account)], {})
        page.say(faint("If you did not ask to sign in, ignore this. Nobody else has the link."))
        sending.owe(account, page, "Sign in to your page", "link")
        sending.deliver_owed(account)


def new(account: Account) -> PageLink:
    """Raises Refused where the page is off."""
    publish(account.ledger, account.config, account.user)
    [link] = planning.report(Context(account), ShowPageLink())
    assert isinstance(link, PageLink)
    return link
