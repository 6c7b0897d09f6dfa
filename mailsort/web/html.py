"""Fill the page's templates. Every value that goes into one is escaped."""

import time
from functools import cache

import jinja2
from starlette.responses import HTMLResponse

from mailsort.feedback.language.arguments import can_be_typed
from mailsort.feedback.replies.page import count
from mailsort.mail.words import written
from mailsort.verdict import IMPORTANCE, percent
from mailsort.web.site import Site


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mailsort.web"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
    )
    environment.filters |= {"count": count, "percent": percent, "utc": _utc, "written": written}
    environment.tests["typable"] = can_be_typed
    environment.globals["IMPORTANCE"] = IMPORTANCE
    return environment


def answer(site: Site, template: str, status: int = 200, **values: object) -> HTMLResponse:
    page = _environment().get_template(f"{template}.html")
    text = page.render(values, base=site.web.base)
    return HTMLResponse(text.encode(errors="replace"), status)


def _utc(when: float) -> str:
    """The script shows it in the browser's own time."""
    return time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(when))
