"""Quote the passages of a message that explain its verdict, with the deciding words marked."""

from collections.abc import Iterator, Sequence
from itertools import chain

from mailsort.feedback.replies.page import Page, Span
from mailsort.mail.keyword import keyword
from mailsort.mail.words import places
from mailsort.verdict import Reason

_AROUND = 70
_PASSAGES = 3


def show(page: Page, subject: str, text: str, reasons: Sequence[Reason]) -> None:
    wanted = [keyword(reason.term) for reason in reasons if not reason.term.startswith("(")]
    page.add("heading", "In the message")
    in_subject = [k.text for k in wanted if k.field in ("", "subject")]
    page.add("quote", *_spans(subject, [*chain(*places(subject, in_subject))], 0, len(subject)))
    text = " ".join(text.split())
    found = places(text, [k.text for k in wanted if not k.field])
    marks = [*chain(*found)]
    centres: list[int] = []
    for start, _ in (stretches[0] for stretches in found if stretches):
        if len(centres) < _PASSAGES and all(abs(start - other) > 2 * _AROUND for other in centres):
            centres.append(start)
    if text and not centres:
        centres.append(_AROUND)
    for centre in sorted(centres):
        start, end = max(centre - _AROUND, 0), min(centre + _AROUND, len(text))
        start += text[start : start + 20].find(" ") + 1 if start else 0
        end += max(text[end : end + 20].find(" "), 0)
        opening, closing = "… " if start else "", " …" if end < len(text) else ""
        page.add("quote", opening, *_spans(text, marks, start, end), closing)


def _spans(text: str, marks: list[tuple[int, int]], start: int, end: int) -> Iterator[Span]:
    merged: list[list[int]] = []
    for first, last in sorted(mark for mark in marks if start <= mark[0] and mark[1] <= end):
        if merged and first <= merged[-1][1] + 1:
            merged[-1][1] = max(merged[-1][1], last)
        else:
            merged.append([first, last])
    for first, last in merged:
        yield Span(text[start:first])
        yield Span(text[first:last], "mark")
        start = last
    yield Span(text[start:end])
