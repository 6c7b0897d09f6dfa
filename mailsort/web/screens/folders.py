"""Folders: the list, and for each its keywords, its rules, and what it does with new mail."""

from starlette.responses import Response

from mailsort.commands.command import ShowFolders, ShowKeywords
from mailsort.commands.outcomes import FolderKeywords, FolderList
from mailsort.commands.refusals import Because, Refused
from mailsort.web.visit import Visit


def show_all(visit: Visit) -> Response:
    listed = visit.report(ShowFolders(), FolderList)
    order = [folder.id for folder in visit.folders]
    rows = sorted(listed.rows, key=lambda row: order.index(row.id))
    return visit.show("folders", rows=rows, others=listed.others)


def show_one(visit: Visit) -> Response:
    rows = {row.id: row for row in visit.report(ShowFolders(), FolderList).rows}
    if not (row := rows.get(visit.number("folder"))):
        raise Refused(Because.NO_SUCH_FOLDER)
    keywords = visit.report(ShowKeywords(row.id), FolderKeywords)
    return visit.show("folder", row=row, keywords=keywords)
