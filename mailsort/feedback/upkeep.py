"""All that is done for one user away from delivery: learn, answer commands, send forwards."""

from mailsort import forwarding
from mailsort.config import Config
from mailsort.feedback import notices, queue
from mailsort.state.ledger import opened
from mailsort.state.users import User
from mailsort.sync.run import sync
from mailsort.training import publish


def run(config: Config, user: User, now: float, wait: float = 2, welcome: bool = False) -> bool:
    """Returns whether nothing is left to try again."""
    try:
        with opened(user, wait) as ledger:
            sync(ledger, config, user, now)
            publish(ledger, config, user)
            queue.answer(ledger, config, user, now)
            if welcome:
                notices.welcome(ledger, config, user, now)
            notices.digest(ledger, config, user, now)
    finally:
        sent = forwarding.send(config, user, now, wait)
    return sent
