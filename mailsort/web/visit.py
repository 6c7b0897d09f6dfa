"""One request of a user who has signed in."""

import hmac
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from mailsort.commands import policy
from mailsort.commands.command import Command
from mailsort.commands.outcomes import Outcome
from mailsort.commands.session import Session
from mailsort.learn.filter import Folder
from mailsort.state import running
from mailsort.sync import backlog
from mailsort.sync.account import Account
from mailsort.web import html
from mailsort.web.site import Site

T = TypeVar("T")


@dataclass(frozen=True)
class Visit:
    site: Site
    request: Request
    form: FormData
    token: str  # of its session
    account: Account  # with a ledger that cannot be written to

    @property
    def form_key(self) -> str:
        """Every form carries it, and no other site can know it."""
        return hmac.new(self.token.encode(), b"form", "sha256").hexdigest()

    @property
    def folders(self) -> list[Folder]:
        inbox, *others = self.account.ledger.folders.destinations()
        return [inbox, *sorted(others, key=lambda folder: folder.name.casefold())]

    def number(self, name: str) -> int:
        """From the path or the query. 0 if it is missing, or is none."""
        text = self.request.path_params.get(name) or self.request.query_params.get(name, "")
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0

    def read(self, command: Command) -> Sequence[Outcome]:
        """A report, or a change that is only tried. Raises Refused."""
        with self.site.contexts.used(self.account) as context:
            return Session(context, policy.PAGE).run(command)

    def report(self, command: Command, kind: type[T]) -> T:
        return next(one for one in self.read(command) if isinstance(one, kind))

    def show(self, template: str, status: int = 200, **values: object) -> Response:
        account, folders = self.account, self.folders
        return html.answer(
            self.site,
            template,
            status,
            key=self.form_key,
            address=account.user.address,
            folders=folders,
            short=_short_names(folders),
            preferences=account.ledger.preferences,
            on_trial=account.on_trial,
            may_start=account.config.lets_users_start,
            why_stopped=running.why_stopped(account.config, account.user),
            left_to_read=backlog.left(account.ledger),
            is_part="x-part" in self.request.headers,  # the script asks, and wants no frame
            **values,
        )


def _short_names(folders: Sequence[Folder]) -> dict[str, str]:
    """For buttons: a folder's last level, where no other folder has the same."""
    last = {folder.name: folder.name.rpartition("/")[2] for folder in folders}
    uses = Counter(last.values())
    return {name: level if uses[level] == 1 else name for name, level in last.items()}
