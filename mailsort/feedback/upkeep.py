"""Do a user's background work: train the filter, answer commands, send forwards and notices."""

from collections.abc import Callable
from math import inf

from mailsort import forwarding, sync
from mailsort.commands.families import tidy
from mailsort.config import Config
from mailsort.feedback import digest, notices, queue, welcome
from mailsort.feedback.replies import sending
from mailsort.state import enrolment, spool
from mailsort.state import ledger as ledgers
from mailsort.state.accounts import User
from mailsort.state.attempts import Attempts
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


def after_sync(account: Account, wait: float, may_welcome: bool = False, turn: float = inf) -> bool:
    """After `turn` seconds of command mails, the rest wait. Returns whether nothing is left."""
    config, user, ledger = account.config, account.user, account.ledger
    try:
        done = [_step(account, "learning", lambda _: publish(ledger, config, user))]
        done.append(queue.answer(account, turn))  # first, since a command may end a forward
    finally:
        is_all_sent = forwarding.send(ledger, config, user, account.now, wait)
    # After the commands, so that an undo finds what it meant.
    done.append(_step(account, "tidying", tidy.file_what_is_due))
    if may_welcome:
        done.append(_notice(account, "welcome", welcome.write_if_due))
    done.append(_notice(account, "folder notices", notices.doubted_folders))
    done.append(_notice(account, "forward notices", notices.failed_forwards))
    done.append(_notice(account, "digest", digest.write_if_due))
    sending.deliver_owed(account)
    return is_all_sent and all(done)


def _step(account: Account, name: str, work: Callable[[Account], object]) -> bool:
    """False if it has been set aside for failing again and again."""
    attempts = Attempts(account.user, name)
    if attempts.must_wait(account.now):
        return False
    with attempts.counted():
        work(account)
    return True


def _notice(account: Account, name: str, write: Callable[[Account], object]) -> bool:
    def work(account: Account) -> None:
        with account.ledger.transaction():
            write(account)

    return _step(account, name, work)
