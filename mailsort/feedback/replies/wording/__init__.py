"""From outcomes to a page. Each outcome has one function that words it, registered by its type."""

from collections.abc import Sequence

from mailsort.commands.outcomes import Outcome
from mailsort.feedback.replies.page import Page
from mailsort.feedback.replies.wording import (
    changes,
    explanations,
    general,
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
    "page_of",
    "profiles",
    "recent",
    "reports",
    "suggestions",
    "trial",
    "word",
]


def page_of(outcomes: Sequence[Outcome]) -> Page:
    page = Page()
    for outcome in outcomes:
        word(outcome, page)
    return page
