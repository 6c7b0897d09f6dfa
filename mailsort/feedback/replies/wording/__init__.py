"""Write the text of a reply from the outcomes of its commands.

Each type of outcome has one function, registered with `@word.register`.
"""

from collections.abc import Mapping, Sequence
from datetime import timezone

from mailsort.commands.outcomes import Outcome
from mailsort.feedback.replies.page import Page
from mailsort.feedback.replies.wording import (
    changes,
    explanations,
    general,
    history,
    profiles,
    recent,
    reports,
    suggestions,
    trial,
)
from mailsort.feedback.replies.wording.general import word

__all__ = [
    "changes",
    "explanations",
    "general",
    "history",
    "page_of",
    "profiles",
    "recent",
    "reports",
    "suggestions",
    "trial",
    "word",
]


def page_of(
    outcomes: Sequence[Outcome],
    names: Mapping[int, str],
    is_preview: bool = False,
    zone: timezone | None = None,
) -> Page:
    page = Page(names, is_preview=is_preview, zone=zone)
    for outcome in outcomes:
        word(outcome, page)
    return page
