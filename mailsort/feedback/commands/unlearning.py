"""`undo`, `forget` and `history`."""

from mailsort.feedback.commands import finding, sweep
from mailsort.feedback.commands.desk import Desk
from mailsort.feedback.commands.language import Command, Refused
from mailsort.feedback.replies.page import count, day, faint, link, title
from mailsort.store.ledger.lessons import Before
from mailsort.store.ledger.messages import Memory

_SHOWN = 20
_MOST_SHOWN = 500


def undo(desk: Desk, command: Command) -> None:
    ledger, steps = desk.ledger, int(command.text or 1)
    lessons = ledger.lessons.latest(steps)
    if not lessons:
        raise Refused("There is nothing to undo.")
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
    if len(lessons) < steps:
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
    lessons = desk.ledger.lessons.latest(min(int(command.text or _SHOWN), _MOST_SHOWN))
    desk.page.say(
        "The newest lesson is first. undo with a number takes back that lesson and all newer ones."
        if lessons
        else "No lessons yet. Drags and commands will be listed here."
    )
    for steps, lesson in enumerate(lessons, 1):
        when = faint(f" ({day(lesson.time)})")
        desk.page.item(f"{steps}. {lesson.summary}", when, link("undo", f"undo {steps}"))
