"""To file: INBOX's mail, in groups that share a guess."""

from starlette.responses import Response

from mailsort.commands.command import ShowToFile
from mailsort.commands.families.to_file import LISTED
from mailsort.commands.screens import ToFile, Unfiled
from mailsort.learn.filter import Folder
from mailsort.web.visit import Visit

_URGENT, _REST = "May need you now", "Other mail"


def show(visit: Visit) -> Response:
    skipped = visit.number("from")
    found = visit.report(ShowToFile(skipped), ToFile)
    groups: dict[Folder | str, list[Unfiled]] = {_URGENT: []}
    for row in found.listed:
        groups.setdefault(_group(row), []).append(row)
    groups[_REST] = groups.pop(_REST, [])
    return visit.show("to_file", total=found.total, groups=groups, skipped=skipped, step=LISTED)


def _group(row: Unfiled) -> Folder | str:
    if row.is_urgent and not row.is_read:
        return _URGENT
    return row.guesses[0] if row.is_likely else _REST
