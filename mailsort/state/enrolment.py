"""Tell whether a user's mail is sorted, on trial (verdicts are only recorded) or left untouched.

The admin's config decides, unless it lets users switch sorting on themselves.
"""

from typing import Literal

from mailsort.config import Config, Names
from mailsort.learn.preferences import Preferences
from mailsort.state import accounts
from mailsort.state.accounts import User

# trial: verdicts are recorded, and nothing moves. untouched: their mail is not even read.
Mode = Literal["on", "trial", "untouched"]


def by_config(config: Config, user: User) -> Mode:
    sorting = config.sorting
    if _is_among(config, user, sorting.trial_users):
        return "trial"
    if _is_among(config, user, sorting.pilot_users):
        return "on"
    if sorting.untouched:
        return "untouched"
    return "trial" if sorting.trial or sorting.pilot_users else "on"


def mode(config: Config, user: User, preferences: Preferences) -> Mode:
    return "on" if config.lets_users_start and preferences.opted_in else by_config(config, user)


def _is_among(config: Config, user: User, names: Names) -> bool:
    """A name is an address, or a domain after an @."""
    local = user.address.partition("@")[0]
    addresses = (local + name.strip() if name.strip().startswith("@") else name for name in names)
    return any(accounts.named(config, address) == user for address in addresses)
