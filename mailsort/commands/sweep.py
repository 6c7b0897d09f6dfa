"""`sweep`: file what is in INBOX, after a preview. It never forwards or discards."""

from collections import defaultdict

from msgspec.structs import replace

from mailsort.commands.desk import Desk
from mailsort.commands.language import Command
from mailsort.commands.refused import Refused
from mailsort.feedback.replies.page import count, faint, strong, title
from mailsort.learn.examples import INBOX
from mailsort.mailbox.maildir import moving
from mailsort.sorter import on_trial
from mailsort.state.ledger.lessons import Before
from mailsort.state.ledger.messages import Memory
from mailsort.state.ledger.requests import Held
from mailsort.sync.copies import Copy, copies
from mailsort.sync.run import sync
from mailsort.verdict import VerdictRecord

_MOST = 1000
_SHOWN = 10


def preview(desk: Desk, command: Command) -> None:
    if on_trial(desk.config, desk.user):
        raise Refused("mailsort is on trial here, and moves nothing.")
    foresight, page = desk.foresight, desk.page
    unplaced = [entry for entry in foresight.inbox if not entry.placed and len(entry.home) == 1]
    plan = defaultdict(list)
    for entry in unplaced[:_MOST]:
        if (folder := foresight.verdict(entry.identity).folder_id) != INBOX:
            plan[folder].append(entry)
    if len(unplaced) > _MOST:
        page.say(faint(f"Only the newest {_MOST:,} messages in INBOX were looked at."))
    if not plan:
        page.say("mailsort is not sure enough about anything in INBOX to file it.")
        return
    for folder, entries in plan.items():
        page.say(f"{count(len(entries))} would go to ", strong(desk.names[folder]), ":")
        for entry in entries[:_SHOWN]:
            page.item(title(entry.subject), faint(f" from {entry.sender}"))
        page.more(len(entries), _SHOWN)
    page.say("Nothing has moved yet.")
    if not command.trial:
        swept = {entry.identity: folder for folder, entries in plan.items() for entry in entries}
        page.offer(f"confirm {desk.ledger.requests.hold(Held('sweep', swept), desk.now)}")


def carry_out(desk: Desk, plan: dict[str, int]) -> None:
    """A swept message is mailsort's guess, so it teaches nothing until it is read where it lies."""
    messages, foresight, shown = desk.ledger.messages, desk.foresight, len(plan)
    plan = {i: f for i, f in plan.items() if i in messages and foresight.verdict(i).folder_id == f}
    verdicts = {identity: foresight.explained(identity)[0] for identity in plan}
    moved = _move(desk, {identity: (INBOX, folder) for identity, folder in plan.items()})
    before = Before(
        memories={i: messages.memory(i) for i in moved}, swept={i: plan[i] for i in moved}
    )
    for identity in moved:
        messages.remember(identity, Memory(muted=before.memories[identity].muted))
        entry, verdict = (
            messages.entry(identity),
            replace(verdicts[identity], action="file", forward_to=""),
        )
        decision = VerdictRecord(identity, desk.now, entry.subject, entry.sender, verdict)
        desk.ledger.decisions.add(f"sweep {identity}", decision, "followed")
    desk.ledger.lessons.add(desk.now, f"sweep, which filed {count(len(moved))}", before)
    desk.page.say(f"Filed {count(len(moved))}.")
    if len(moved) < shown:
        desk.page.say(
            f"Left alone: {count(shown - len(moved))}, for which the plan no longer holds."
        )


def take_back(desk: Desk, swept: dict[str, int]) -> None:
    moved = _move(desk, {identity: (folder, INBOX) for identity, folder in swept.items()})
    for identity in moved:
        desk.ledger.decisions.drop(f"sweep {identity}")
    desk.page.say(f"Put {count(len(moved))} back in INBOX.")


def _move(desk: Desk, routes: dict[str, tuple[int, int]]) -> set[str]:
    """Move those that are still where they were, and that the user has not placed since."""
    ledger = desk.ledger
    folders = {folder.id: folder for folder in ledger.folders.destinations()}
    groups: dict[tuple[int, int], list[Copy]] = defaultdict(list)
    for copy in copies(ledger, desk.user, routes):
        source, target = routes[copy.identity]
        if (
            copy.folder.id == source
            and target in folders
            and not ledger.messages.entry(copy.identity).placed
        ):
            groups[source, target].append(copy)
    moved = set()
    for (source, target), group in groups.items():
        entries = [copy.entry for copy in group]
        gone = moving.move(desk.config, desk.user, entries, folders[source], folders[target])
        for identity in {copy.identity for copy in group if copy.entry.name in gone}:
            ledger.messages.set_home(identity, frozenset({target}), desk.now, placed=False)
            moved.add(identity)
    sync(ledger, desk.config, desk.user, desk.now)
    return moved
