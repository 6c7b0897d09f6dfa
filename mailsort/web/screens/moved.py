"""Moved: what mailsort has filed, forwarded and discarded, and the search for any message."""

from starlette.responses import Response

from mailsort import limits
from mailsort.commands.command import Find, ShowMoved
from mailsort.commands.families.recent import LISTED_ON_THE_PAGE
from mailsort.commands.outcomes import Found
from mailsort.commands.screens import Moved
from mailsort.feedback.replies.wording import recent
from mailsort.web.visit import Visit


def show(visit: Visit) -> Response:
    ids = {folder.name: folder.id for folder in visit.folders}
    if words := visit.request.query_params.get("q", "").strip()[: limits.COMMAND_CHARS]:
        found = visit.report(Find(words), Found)
        rows = [(one.message, recent.fate(one), one.fixes, False) for one in found.listed]
        return visit.show("moved", words=words, total=found.total, rows=rows, ids=ids, weeks=[])
    moved = visit.report(ShowMoved(skipped := visit.number("from")), Moved)
    return visit.show(
        "moved",
        words="",
        total=moved.total,
        rows=[
            (d.message, recent.done(d, fixes), fixes, unread) for d, fixes, unread in moved.listed
        ],
        ids=ids,
        weeks=moved.weeks,
        skipped=skipped,
        step=LISTED_ON_THE_PAGE,
    )
