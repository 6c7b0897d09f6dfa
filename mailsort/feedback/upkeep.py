"""All that is done for one user away from delivery: learn, answer commands, send forwards."""

from mailsort import forwarding, sync
from mailsort.commands.families import tidy
from mailsort.config import Config
from mailsort.feedback import digest, notices, queue, welcome
from mailsort.feedback.replies import sending
from mailsort.state import enrolment, spool
from mailsort.state import ledger as ledgers
from mailsort.state.accounts import User
from mailsort.sync.account import Account
from mailsort.training import publish


def is_wanted(config: Config, user: User) -> bool:
    """The mailbox of a user who is left untouched is read only to answer their own command."""
    if enrolment.by_config(config, user) != "untouched":
        return True
    if not config.sorting.opt_in:
        return False
    if spool.commands(user).waiting():
        return True
    if not user.ledger_path.exists():
        return False
    with ledgers.read_only(user.ledger_path) as ledger:
        return ledger.preferences.opted_in


def run(config: Config, user: User, now: float, wait: float = 2) -> bool:
    """Returns whether nothing is left to try again."""
    with sync.synced(config, user, now, wait) as account:
        return after_sync(account, wait)


def after_sync(account: Account, wait: float, may_welcome: bool = False) -> bool:
    config, user, ledger = account.config, account.user, account.ledger
    try:
        publish(ledger, config, user)
        queue.answer(account)  # first, since a command may end a forward
    finally:
        is_all_sent = forwarding.send(ledger, config, user, account.now, wait)
    tidy.file_what_is_due(account)  # after the commands, so that an undo finds what it meant
    with ledger.transaction():
        if may_welcome:
            welcome.write_if_due(account)
        notices.doubted_folders(account)
        notices.failed_forwards(account)
        digest.write_if_due(account)
    sending.deliver_owed(account)
    return is_all_sent
