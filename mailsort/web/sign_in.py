"""Who gets in. There are no passwords: a link in the user's own INBOX, or from the shell, starts a
session. Only pressing its button does, since scanners fetch the links in mail.
"""

import logging
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parseaddr
from urllib.parse import quote, unquote

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from mailsort import mailbox as mailboxes
from mailsort.errors import Problem
from mailsort.feedback import page_links
from mailsort.mailbox import users
from mailsort.mailbox.protocol import StoreMissing, UnknownUser
from mailsort.state import passes
from mailsort.sync.account import Account
from mailsort.web import contexts, html
from mailsort.web.site import Site
from mailsort.web.visit import Visit

log = logging.getLogger(__name__)

SESSION, _WANTED = "mailsort", "mailsort-wanted"  # cookies
_LIMITS = ((3, 15 * 60), (10, 86400))  # links for one address, in so many seconds
_MOST_A_MINUTE = 60  # for all addresses
_EVERYONE = ""


@contextmanager
def holder(site: Site, kind: passes.Kind, token: str) -> Iterator[Account | None]:
    for user in passes.claimants(site.config, token):
        if user.ledger_path.exists() and mailboxes.store(site.config).has(user):
            with contexts.read_only(site.config, user) as account:
                ledger = account.ledger
                if passes.is_valid(user, ledger.secret, kind, token, account.now):
                    mark = ledger.mailbox_mark  # a restored ledger has none until its next sync
                    if not (mark and mailboxes.outline(site.config, user).has_mark(mark)):
                        site.wake(user.address)  # whose sync finds out if it has a new owner
                        raise Problem("Your mailbox has been replaced, and is being read")
                    yield account
                    return
    yield None


def asked_to(site: Site, request: Request) -> Response:
    """In place of a screen, for one who is not signed in. They get to that screen afterwards."""
    answer = html.answer(site, "sign_in", 401, step="form")
    if request.method == "GET" and request.scope["path"] != "/":
        wanted = f"{request.scope['path']}?{request.url.query}"
        _set_cookie(site, answer, _WANTED, quote(wanted, safe=""), passes.SECONDS["link"])
    return answer


def form(site: Site, request: Request, fields: FormData) -> Response:
    """The answer is the same, and as quick, whoever is named."""
    if request.method != "POST":
        return html.answer(site, "sign_in", step="form")
    address = parseaddr(str(fields.get("address", ""))[:300].strip().strip("\"'"))[1].lower()
    if not _is_within_limits(site, _EVERYONE, ((_MOST_A_MINUTE, 60),)):
        return html.answer(site, "sign_in", 429, step="busy")
    site.mailer.submit(_send_link, site, address)
    return html.answer(site, "sign_in", step="sent")


def _send_link(site: Site, address: str) -> None:
    try:
        with suppress(UnknownUser, StoreMissing):
            user = users.find(site.config, address)
            if _is_within_limits(site, user.address, _LIMITS):
                page_links.send(site.config, user)
    except (OSError, Problem, sqlite3.Error) as error:
        log.warning("a sign-in link was not sent: %s", error)


def _is_within_limits(site: Site, name: str, limits: tuple[tuple[int, int], ...]) -> bool:
    now = time.monotonic()
    times = [one for one in site.links_asked.get(name, ()) if now - one < limits[-1][1]]
    if any(sum(now - one < seconds for one in times) >= most for most, seconds in limits):
        return False
    site.links_asked[name] = [*times, now]
    return True


def link(site: Site, request: Request, _: FormData) -> Response:
    token = request.path_params["token"]
    with holder(site, "link", token) as account:
        if account and request.method != "POST":
            with site.contexts.used(account):  # so that the first screen is ready
                return html.answer(site, "sign_in", step="link", address=account.user.address)
        if not (account and passes.end(account.user, account.ledger.secret, "link", token)):
            return html.answer(site, "sign_in", 403, step="spent")
        session = passes.issue(account.user, account.ledger.secret, "session", account.now)
    wanted = unquote(request.cookies.get(_WANTED, ""))
    answer = RedirectResponse(site.web.base + (wanted if re.match(r"/\w", wanted) else "/"), 303)
    _set_cookie(site, answer, SESSION, session, passes.SECONDS["session"])
    _set_cookie(site, answer, _WANTED, "", 0)
    return answer


def sign_out(visit: Visit) -> Response:
    account = visit.account
    if visit.form.get("everywhere"):
        passes.end_all(account.user)
    passes.end(account.user, account.ledger.secret, "session", visit.token)
    answer = RedirectResponse(f"{visit.site.web.base}/sign-in", 303)
    _set_cookie(visit.site, answer, SESSION, "", 0)
    return answer


def _set_cookie(site: Site, answer: Response, name: str, value: str, seconds: int) -> None:
    """Lax, so that a button in a mail arrives signed in."""
    path, secure = site.web.base or "/", site.web.is_https
    answer.set_cookie(name, value, seconds, path=path, secure=secure, httponly=True, samesite="lax")
