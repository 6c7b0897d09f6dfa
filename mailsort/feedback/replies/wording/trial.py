"""Write the report on a trial, in which mailsort moves nothing, and the reply to `start`."""

from mailsort.commands import outcomes
from mailsort.feedback.replies.page import Page, count, faint, strong, title
from mailsort.feedback.replies.wording.general import word
from mailsort.verdict import percent


def what_became_of_them(trial: outcomes.Trial, who: str) -> str:
    deleted = f", deleted {trial.deleted:,}" if trial.deleted else ""
    return (
        f"{who} later put {trial.there:,} there, {trial.elsewhere:,} elsewhere{deleted}, and left"
        f" {trial.left:,} in INBOX."
    )


@word.register
def _trial(trial: outcomes.Trial, page: Page) -> None:
    page.add("heading", "The trial")
    page.say(
        f"Of {count(trial.seen)} since {page.when(trial.since)}, ",
        strong(f"it would have moved {trial.would_move:,}"),
        f". {what_became_of_them(trial, 'You')}" if trial.would_move else ".",
    )
    if filed := trial.there + trial.elsewhere:
        page.say(f"So of those that you filed, it had {percent(trial.there / filed)} right.")
    if trial.missed:
        page.say(f"You also filed {count(trial.missed)} that it would have left in INBOX.")
    if trial.doubtful:
        page.say("Would you have minded these?")
    for message, would, lies_in in trial.doubtful:
        page.item(title(message.subject), " to ", strong(would), faint(f", now in {lies_in}"))


@word.register
def _started(_: outcomes.Started, page: Page) -> None:
    page.say("Your new mail is sorted from now on. pause stops that at any time.")
