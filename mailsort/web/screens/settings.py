"""Settings, and the history that undo takes back."""

from starlette.responses import Response

from mailsort.commands.command import ShowHistory, ShowStatus
from mailsort.commands.outcomes import HistoryList, Status
from mailsort.feedback.language.periods import period
from mailsort.feedback.replies.wording.history import summary_of
from mailsort.web.visit import Visit

_TIDY_SECONDS = (3600, 86400, 2 * 86400, 7 * 86400)


def show(visit: Visit) -> Response:
    status, history = visit.report(ShowStatus(), Status), visit.report(ShowHistory(), HistoryList)
    after, config = status.preferences.tidy_after, visit.account.config
    delays = sorted({*_TIDY_SECONDS} | ({after} if after is not None else set()))
    return visit.show(
        "settings",
        state=status,
        steps=[(summary_of(step), step.time) for step in history.steps],
        mark=history.mark,
        delays=[(seconds, f"After {period(seconds)}") for seconds in delays],
        has_digest=config.takes_command_mail,
    )
