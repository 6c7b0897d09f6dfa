"""All the Maildirs that the config's pattern names."""

from collections.abc import Iterator
from pathlib import Path

from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.mailbox.maildir import checks, homes, newcomers
from mailsort.mailbox.maildir.homes import Home
from mailsort.mailbox.maildir.mailbox import Maildir
from mailsort.mailbox.protocol import Fault, Mailbox, OnChange, StoreMissing, UnknownUser, Watch
from mailsort.state import accounts
from mailsort.state.accounts import User


class Maildirs:
    kind = ""

    def __init__(self, config: Config) -> None:
        self._config = config

    @property
    def description(self) -> str:
        return f"a Maildir like {self._config.maildir}"

    def has(self, user: User) -> bool:
        return homes.is_directory(self._home(user).maildir)

    def absence(self, address: str) -> Problem:
        if not any(homes.maildirs(self._config)):
            root = homes.root_of(self._config.maildir)
            return StoreMissing(
                f"The mail root {root} is missing, or has no Maildir. Mount it, or mend maildir."
            )
        return UnknownUser(
            f"{address} is not a user: no Maildir like {self._config.maildir} exists for it."
        )

    def admit(self, user: User) -> bool:
        return False

    def everyone(self) -> list[User]:
        found = []
        for path in sorted(homes.maildirs(self._config)):
            user = accounts.named(self._config, homes.owner(self._config, path) or "")
            if user and self._home(user).maildir == Path(path):
                found.append(user)
        return found

    def newcomer(self, address: str, absence: Problem, create: bool) -> User:
        user = newcomers.identify(self._config, address, absence)
        if create:
            newcomers.make_maildir(self._home(user))
        return user

    def open(self, user: User) -> Mailbox:
        return Maildir(self._home(user), self._config.folders, self._config.learning.doveadm)

    outline = open

    def watch(self, on_change: OnChange) -> Watch:
        from mailsort.mailbox.maildir.watching import MaildirWatch  # only the daemon needs it

        return MaildirWatch(self._config, on_change)

    def owners(self) -> set[tuple[int, int]]:
        found = (self._home(user).maildir.stat() for user in self.everyone())
        return {(status.st_uid, status.st_gid) for status in found}

    def local_roots(self) -> list[Path]:
        return homes.roots(self._config)

    def faults(self, uid: int) -> Iterator[Fault]:
        for user in self.everyone():
            yield from checks.of_maildir(self._home(user), uid)
        if self._config.learning.watch:
            yield from checks.of_watches(self.local_roots(), checks.watch_limit())

    def _home(self, user: User) -> Home:
        return homes.of(self._config, user.address)
