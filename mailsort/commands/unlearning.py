"""`undo`, `forget` and `history`."""

from mailsort.commands import finding, sweep
from mailsort.commands.desk import Desk
from mailsort.commands.language import Command
from mailsort.commands.refused import Refused
from mailsort.feedback.replies.page import Span, count, day, faint, link, title
from mailsort.state.ledger.lessons import Before
from mailsort.state.ledger.messages import Memory

_SHOWN = 20
_MOST_SHOWN = 500


def steps(command: Command, default: int = 1) -> int:
    return int(command.text.partition(" ")[0] or default)


def undo_link(desk: Desk, label: str, count: int) -> Span:
    """It works only while no newer lesson has come, so it cannot undo something else."""
    return link(label, f"undo {count} {desk.ledger.lessons.latest(1)[0].mark}")


def undo(desk: Desk, command: Command) -> None:
    ledger, lessons = desk.ledger, desk.ledger.lessons.latest(steps(command))
    if not lessons:
        raise Refused("There is nothing to undo.")
    if "#" in command.text and not command.text.endswith(lessons[0].mark):
        raise Refused("Something was taught or undone since that link was made.", "history")
    for lesson in lessons:
        if lesson.before.preferences:
            ledger.preferences = lesson.before.preferences
        if lesson.before.swept and not command.trial:
            sweep.take_back(desk, lesson.before.swept)
        for identity, memory in lesson.before.memories.items():
            ledger.messages.remember(identity, memory)
        ledger.lessons.drop(lesson)
    for lesson in lessons[:_SHOWN]:
        desk.page.item(f"Undone: {lesson.summary}")
    desk.page.more(len(lessons), _SHOWN)
    if len(lessons) < steps(command):
        desk.page.say(f"That was all: {count(len(lessons), 'step')}.")
    if any(lesson.before.memories and not lesson.before.swept for lesson in lessons):
        desk.page.say(
            faint("Mail that you moved stays where it is. Only the lesson is taken back.")
        )


def forget(desk: Desk, command: Command) -> None:
    messages = desk.ledger.messages
    found = [one for one in finding.candidates(desk, command) if one.identity in messages]
    if not found:
        raise finding.not_found(command)
    if found[1:]:
        finding.list_others(desk, "forget", found)
        raise Refused(f"Say which, like this: forget {finding.reference(found[0].identity)}")
    identity = found[0].identity
    before = Before(memories={identity: messages.memory(identity)})
    messages.remember(identity, Memory(muted=True))
    desk.ledger.lessons.add(desk.now, f"forget {title(found[0].subject)}", before)
    desk.page.say(f"{found[0].label} teaches nothing, unless you drag it again.")


def history(desk: Desk, command: Command) -> None:
    lessons = desk.ledger.lessons.latest(min(steps(command, _SHOWN), _MOST_SHOWN))
    desk.page.say(
        "The newest lesson is first. undo with a number takes back that lesson and all newer ones."
        if lessons
        else "No lessons yet. Drags and commands will be listed here."
    )
    for number, lesson in enumerate(lessons, 1):
        when = faint(f" ({day(lesson.time)})")
        desk.page.item(f"{number}. {lesson.summary}", when, undo_link(desk, "undo", number))
