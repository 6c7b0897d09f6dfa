"""The commands about users' stored state."""

import sys
from argparse import Namespace
from collections.abc import Callable

from mailsort import config as settings
from mailsort import mailbox
from mailsort.admin import data
from mailsort.errors import Problem
from mailsort.mailbox import users
from mailsort.state import accounts
from mailsort.state.accounts import User


def _each(everyone: list[User], work: Callable[[User], str]) -> int:
    """One user's failure does not stop the rest."""
    if not everyone:
        raise Problem("No ledger was found. Check the path.")
    failed = False
    for user in everyone:
        try:
            print(f"{user.address}: {work(user)}.")
        except (Problem, OSError) as error:
            print(f"mailsort: {user.address}: {error}", file=sys.stderr)
            failed = True
    return 1 if failed else 0


def backup(options: Namespace) -> int:
    everyone = data.with_state(settings.load(options.config), options.users)
    return _each(everyone, lambda user: data.backup(user, options.folder))


def verify(options: Namespace) -> int:
    return _each(data.with_state(settings.load(options.config), options.users), data.verify)


def restore(options: Namespace) -> int:
    config, source = settings.load(options.config), options.source
    if source.is_file() and len(options.users) > 1:
        raise Problem(f"{source} is the ledger of one user. Name only one.")
    stored = sorted(source.glob("*.sqlite")) if source.is_dir() else [source]
    everyone = []
    for address in options.users or [path.stem for path in stored]:
        if not (user := accounts.named(config, address)):
            raise Problem(
                f"{address} is not an address that {options.config} serves. Name the user."
            )
        everyone.append(user)
    return _each(everyone, lambda user: data.restore(config, user, source))


def rename(options: Namespace) -> None:
    config = settings.load(options.config)
    [old], new = data.with_state(config, [options.old]), users.find(config, options.new)
    print(f"{new.address}: {data.rename(config, old, new)}.")


def erase(options: Namespace) -> None:
    config = settings.load(options.config)
    [user] = data.with_state(config, [options.user])
    data.erase(user)
    print(f"Erased {user.state}.")
    if mailbox.store(config).has(user):
        print("Their mailbox is still there, so a daemon will learn it afresh.")
