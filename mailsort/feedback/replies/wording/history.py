"""Write the replies to `history` and `undo`."""

from mailsort.commands import outcomes
from mailsort.commands.command import Belongs, Forget
from mailsort.commands.outcomes import Step
from mailsort.feedback.language.spelling import line_of
from mailsort.feedback.replies.page import Page, count, faint, link, strong
from mailsort.feedback.replies.wording.general import word
from mailsort.state.ledger.history import SUBJECT

_STEPS_SHOWN = 20


def summary_of(step: Step) -> str:
    if step.filed is None:
        return what_was_done(step)
    return f"{what_was_done(step)}, which filed {count(step.filed)}"


def what_was_done(step: Step) -> str:
    message = "a deleted message" if step.subject is None else f'"{step.subject}"'
    folders = " and ".join(sorted(step.folders.values()))
    if step.summary:
        return step.summary.replace(SUBJECT, message)
    if isinstance(step.command, Belongs):
        return f"You put {message} in {step.folders[step.command.folder]}"
    if isinstance(step.command, Forget):
        return f"forget {message}"
    if step.command:
        return line_of(step.command, step.folders)
    if step.kind == "drag":
        return f"You put {message} in {folders}"
    if step.kind == "rescue":
        return f"You rescued {message} from {folders}"
    if step.kind == "bulk":
        return f"You moved {step.messages} messages to {folders}"
    return step.kind


@word.register
def _history(outcome: outcomes.HistoryList, page: Page) -> None:
    if not outcome.steps:
        page.say("No lessons yet. Drags and commands will be listed here.")
        return
    page.say(
        "The newest lesson is first. undo with a number takes back that lesson and all newer ones."
    )
    for number, step in enumerate(outcome.steps, 1):
        undo = link("undo", f"undo {number} #{outcome.mark}")
        page.item(f"{number}. {summary_of(step)}", faint(f" ({page.when(step.time)})"), undo)


@word.register
def _undone(outcome: outcomes.Undone, page: Page) -> None:
    for step in outcome.steps[:_STEPS_SHOWN]:
        page.item(f"Undone: {summary_of(step)}")
    page.more(len(outcome.steps), _STEPS_SHOWN)
    if len(outcome.steps) < outcome.asked:
        page.say(f"That was all: {count(len(outcome.steps), 'step')}.")
    if outcome.had_drags:
        page.say(faint("Mail that you moved stays where it is. Only the lesson is taken back."))
    for folder, action in outcome.revived:
        fate = f"forwarded to {action.address}" if action.address else "discarded"
        page.say(f"New mail for {folder} is ", strong(fate), " again.")
    for folder in outcome.renamed:
        page.say(strong(folder), " stays with all its mail, since you have renamed it.")


@word.register
def _would_return(outcome: outcomes.WouldReturn, page: Page) -> None:
    for source, target, number in outcome.moves:
        page.item(f"{count(number)} would go from {source} back to ", strong(target))
    if outcome.deleted:
        page.say(
            "If they are then empty, it would delete ", strong(", ".join(outcome.deleted)), "."
        )
