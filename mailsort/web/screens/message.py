"""A message: its text with a folder's keywords marked, and those keywords with their votes."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from starlette.responses import Response

from mailsort.commands.command import ShowMessage
from mailsort.commands.screens import MessageView
from mailsort.feedback.replies.wording.explanations import because, name_of
from mailsort.learn.preferences import Vote
from mailsort.learn.reasons import FOLDERS_NAME
from mailsort.mail.keyword import Keyword, keyword
from mailsort.mail.words import places, words
from mailsort.verdict import Reason, importance
from mailsort.web.visit import Visit

_SHOWN_CHARS = 20_000
_ODD_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]")


class _Row(NamedTuple):
    term: str
    name: str
    level: int | None  # of importance; None for a keyword that counts for nothing
    reason: Reason | None
    vote: Vote | None


def show(visit: Visit) -> Response:
    command = ShowMessage(visit.request.path_params["identity"], visit.number("folder"))
    view = visit.report(command, MessageView)
    explanation, reasons = view.explanation, tuple(view.reasons)
    votes = {str(vote.keyword): vote for vote in view.votes}
    rows = [
        _Row(one.term, name_of(one.term), importance(one, reasons), one, votes.pop(one.term, None))
        for one in reasons
    ]
    rows += [_Row(term, term, None, None, vote) for term, vote in votes.items()]
    wanted = [keyword(reason.term) for reason in reasons if not reason.term.startswith("(")]
    if view.folder and FOLDERS_NAME in (reason.term for reason in reasons):
        wanted += [Keyword("", word) for word in words(view.folder.name).split()]
    text = re.sub(r"\n\s*\n\s*\n", "\n\n", _ODD_CHARACTERS.sub("", explanation.text[:_SHOWN_CHARS]))
    lies_in = explanation.fixes.lies_in if explanation.fixes else ()
    return visit.show(
        "message",
        view=view,
        because=because(explanation),
        rows=rows,
        subject=_marked(
            explanation.message.subject, [k.text for k in wanted if k.field in ("", "subject")]
        ),
        text=_marked(text.strip(), [k.text for k in wanted if not k.field]),
        sender_counts=any(one.field == "from" for one in wanted),
        is_cut=len(explanation.text) > _SHOWN_CHARS,
        seen_in=next((folder.id for folder in visit.folders if folder.name in lies_in), 0),
    )


def _marked(text: str, phrases: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Its pieces, each with whether it is a keyword."""
    done = 0
    for start, end in sorted(chain(*places(text, phrases))):
        if end > done:
            yield text[done : max(start, done)], False
            yield text[max(start, done) : end], True
            done = end
    yield text[done:], False
