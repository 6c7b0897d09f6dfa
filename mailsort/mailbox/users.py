"""Find the user whom an address or a login belongs to.

UnknownUser is raised only if there is certainly no such user. Any other error is temporary.
"""

from mailsort import domains, mailbox
from mailsort.config import Config
from mailsort.mailbox.protocol import StoreMissing, UnknownUser
from mailsort.state import accounts
from mailsort.state.accounts import User


def find(config: Config, address: str) -> User:
    store = mailbox.store(config)
    for form in (accounts.plain(address), accounts.split_tag(config, address)[0]):
        for spelling in domains.spellings(form):
            user = accounts.named(config, spelling)
            if user and store.has(user):
                return user
    raise store.absence(address)


def by_login(config: Config, login: str) -> User:
    """For a name that the server or the admin gives, and never a sender.

    A login without a domain names a user only where the config leaves no doubt which.
    """
    is_clear = len(config.domains) == 1 or config.domains_share_mailboxes
    if "@" not in login and is_clear:
        login = f"{login}@{config.domains[0]}"
    try:
        return find(config, login)
    except (UnknownUser, StoreMissing):
        user = accounts.named(config, login)
        if user and mailbox.store(config).admit(user):
            return user
        raise


def recipient(config: Config, address: str, create: bool) -> User:
    """For the hooks that store mail. With `create`, a new mailbox is made for its first mail."""
    try:
        return find(config, address)
    except (UnknownUser, StoreMissing) as absence:
        return mailbox.store(config).newcomer(address, absence, create)


def everyone(config: Config) -> list[User]:
    return mailbox.store(config).everyone()
