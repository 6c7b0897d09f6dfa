"""Find and open the IMAP mailboxes that the config names in `[imap]` or `[[account]]`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mailsort import credentials, endpoint
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.mailbox.imap import checks, listing
from mailsort.mailbox.imap.directory import Directory
from mailsort.mailbox.imap.login import Login
from mailsort.mailbox.imap.mailbox import ImapMailbox
from mailsort.mailbox.imap.watching import Watchers
from mailsort.mailbox.protocol import (
    Fault,
    Mailbox,
    OnChange,
    Outline,
    StoreMissing,
    UnknownUser,
    Watch,
)
from mailsort.state import accounts, files
from mailsort.state.accounts import User


class ImapStore:
    kind = "imap"

    def __init__(self, config: Config) -> None:
        self._config, self._directory = config, Directory(config)
        self._accounts = {accounts.plain(one.address): one for one in config.account}

    @property
    def description(self) -> str:
        return f"a mailbox at {self._config.imap.server}" if self._config.imap else "an [[account]]"

    def has(self, user: User) -> bool:
        return self._directory.has(user)

    def absence(self, address: str) -> Problem:
        return UnknownUser(f"{address} is not among the users who have {self.description}.")

    def admit(self, user: User) -> bool:
        if self._directory.is_sure_stranger(user):
            return False
        files.make_folder(user.state)
        return True

    def everyone(self) -> list[User]:
        return self._directory.everyone()

    def newcomer(self, address: str, absence: Problem, create: bool) -> User:
        for spelling in (address, accounts.split_tag(self._config, address)[0]):
            user = accounts.named(self._config, spelling)
            if not user or self._directory.is_sure_stranger(user):
                continue
            if not self._directory.trouble:
                return user
            raise StoreMissing(
                f"Dovecot cannot say whether {address} is a user: {self._directory.trouble}."
                " Mend that, or list the users in [imap]."
            )
        raise absence

    def open(self, user: User) -> Mailbox:
        config = self._config
        return ImapMailbox(
            self._login(user), config.folders, config.server.expunged, config.sorts_after_arrival
        )

    def outline(self, user: User) -> Outline:
        return listing.Listing(listing.load(user.state), self._config.folders)

    def watch(self, on_change: OnChange) -> Watch:
        return Watchers(self._config, self._logins, on_change)

    def owners(self) -> set[tuple[int, int]]:
        return set()

    def local_roots(self) -> list[Path]:
        return []

    def faults(self, uid: int) -> Iterator[Fault]:
        logins = self._logins()
        if self._directory.trouble and not logins:
            what = f"Dovecot does not list its users: {self._directory.trouble}"
            yield Fault(what, 'Add users = ["ana@example.org"] to [imap].')
        yield from checks.of_logins(logins, uid)

    def _logins(self) -> dict[str, Login]:
        return {user.address: self._login(user) for user in self.everyone()}

    def _login(self, user: User) -> Login:
        imap = self._config.imap
        settings = imap or self._accounts[user.address]
        return Login(
            endpoint.parse("server", settings.server, "imap"),
            self._directory.login(user),
            partial(credentials.secret, settings),
            settings,
            imap.master_user if imap else "",
            user.state,
        )
