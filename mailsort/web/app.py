"""The page's addresses, and its one boundary for errors."""

import hmac
import logging
import sqlite3
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from mailsort.commands.refusals import Refused
from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.feedback.language.refusals import as_mistake
from mailsort.feedback.language.typed import Mistake
from mailsort.state import ledger as ledgers
from mailsort.state.locks import Busy
from mailsort.web import acts, html, sign_in
from mailsort.web.guard import Guard
from mailsort.web.screens import folders, message, moved, profile, settings, to_file
from mailsort.web.site import Site
from mailsort.web.visit import Visit

log = logging.getLogger(__name__)

Handler = Callable[[Site, Request, FormData], Response]
Screen = Callable[[Visit], Response]

_SCREENS: dict[str, Screen] = {
    "/": to_file.show,
    "/message/{identity}": message.show,
    "/moved": moved.show,
    "/folders": folders.show_all,
    "/folders/{folder}": folders.show_one,
    "/profile": profile.show,
    "/profile/terms": profile.terms,
    "/settings": settings.show,
    "/act": acts.from_a_reply,
}
_FORMS: dict[str, Screen] = {
    "/preview": acts.preview,
    "/do": acts.do,
    "/sign-out": sign_in.sign_out,
}


def of(config: Config, wake: Callable[[str], None]) -> ASGIApp:
    assert config.web
    site = Site(config, config.web, wake)
    routes = [
        *(_route(site, path, _signed_in(one), "GET") for path, one in _SCREENS.items()),
        *(_route(site, path, _signed_in(one), "POST") for path, one in _FORMS.items()),
        _route(site, "/sign-in", sign_in.form, "GET", "POST"),
        _route(site, "/sign-in/{token}", sign_in.link, "GET", "POST"),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    not_found = {404: lambda *_: _trouble(site, 404, "There is nothing at this address.")}
    app = Starlette(routes=routes, exception_handlers=not_found)
    app.router.redirect_slashes = False
    return Guard(app, config.web)


def _route(site: Site, path: str, handler: Handler, *methods: str) -> Route:
    async def endpoint(request: Request) -> Response:
        form = await request.form(max_files=0) if request.method == "POST" else FormData()
        try:
            return await run_in_threadpool(handler, site, request, form)
        except Busy:
            return _trouble(site, 503, "mailsort is busy with your mail. Try again in a moment.")
        except (OSError, Problem, sqlite3.Error, ledgers.Damaged) as error:
            log.warning("the page cannot answer %s: %s", path, error)
            return _trouble(site, 503, "mailsort cannot reach your mail just now. Try again soon.")
        except Exception:
            log.exception("the page failed at %s", path)
            return _trouble(site, 500, "That failed. The server's log has the cause.")

    return Route(path, endpoint, methods=list(methods))


def _signed_in(screen: Screen) -> Handler:
    def handle(site: Site, request: Request, form: FormData) -> Response:
        token = request.cookies.get(sign_in.SESSION, "")
        with sign_in.holder(site, "session", token) as account:
            if not account:
                return sign_in.asked_to(site, request)
            visit, key = Visit(site, request, form, token, account), str(form.get("key", ""))
            if request.method == "POST" and not hmac.compare_digest(
                key.encode(), visit.form_key.encode()
            ):
                return _trouble(site, 403, "That form is out of date. Load the page again.")
            try:
                return screen(visit)
            except Refused as refused:
                why = str(as_mistake(refused.refusal, account.ledger.folders.names()))
            except Mistake as mistake:
                why = str(mistake)
            return visit.show("refused", 422 if request.method == "POST" else 404, why=why)

    return handle


def _trouble(site: Site, status: int, what: str) -> Response:
    return html.answer(site, "trouble", status, what=what)
