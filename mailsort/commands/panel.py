"""The status panel of Stumpf et al.: what a change does to the mail that the user has."""

from dataclasses import dataclass

from mailsort.commands.foresight import INBOX_TRIED, Foresight
from mailsort.feedback.replies.page import Page, count, faint, strong, title
from mailsort.learn.examples import INBOX, Example
from mailsort.state.ledger.messages import Entry
from mailsort.training import Texts
from mailsort.verdict import Verdict

_WALL_SHARE = 0.2
_WALL_LEAST = 5
_SHOWN = 8


@dataclass(frozen=True)
class Snapshot:
    """Verdicts on the same messages, to be compared before and after a change."""

    verdicts: dict[str, Verdict]
    filed: list[Example]
    inbox: list[Entry]

    @classmethod
    def of(cls, foresight: Foresight) -> "Snapshot":
        filed, inbox = foresight.sample, foresight.inbox[:INBOX_TRIED]
        identities = [e.identity for e in filed] + [entry.identity for entry in inbox]
        return cls({identity: foresight.verdict(identity) for identity in identities}, filed, inbox)


@dataclass(frozen=True)
class Effect:
    before: Snapshot
    after: Snapshot

    @property
    def rerouted(self) -> list[Example]:
        """Filed mail that would now go somewhere new, and not to where the user put it."""
        return [
            example
            for example in self._filed
            if self.after.verdicts[example.identity].folder_id
            not in (example.folder, self.before.verdicts[example.identity].folder_id)
        ]

    @property
    def is_wall_of_red(self) -> bool:
        return len(self.rerouted) >= max(_WALL_LEAST, _WALL_SHARE * len(self._filed))

    @property
    def _filed(self) -> list[Example]:
        earlier = {example.identity for example in self.before.filed}
        return [example for example in self.after.filed if example.identity in earlier]

    def show(self, page: Page, names: dict[int, str], texts: Texts) -> None:
        page.add("heading", "Status")
        if filed := self._filed:
            page.say(f"Tried on {count(len(filed))} that you filed, each as if it were new:")
            labels = (
                "would go where you put them",
                "would go to another folder",
                "would wait in INBOX",
            )
            before, after = _tally(self.before, filed), _tally(self.after, filed)
            for label, old, new in zip(labels, before, after, strict=True):
                page.item(
                    strong(f"{new:,}"), f" {label}", faint(f" (before: {old:,})" * (old != new))
                )
        else:
            page.say("You have filed no mail that this could be tried on.")
        if rerouted := self.rerouted:
            page.say(f"{count(len(rerouted))} that you filed would now go elsewhere:")
            for example in rerouted[:_SHOWN]:
                now = self.after.verdicts[example.identity].folder
                where = f" is in {names[example.folder]}, and would go to "
                page.item(title(texts[example.identity].message.subject), where, strong(now))
            page.more(len(rerouted), _SHOWN)
        if self.before is not self.after:
            self._show_inbox(page)

    def _show_inbox(self, page: Page) -> None:
        changes = [
            (entry, _guess(old), _guess(new))
            for entry in self.after.inbox
            if (old := self.before.verdicts.get(entry.identity))
            and _guess(old) != _guess(new := self.after.verdicts[entry.identity])
        ]
        among = (
            f"the newest {INBOX_TRIED} in" if len(self.after.inbox) == INBOX_TRIED else "those in"
        )
        if not changes:
            page.say(f"No message among {among} INBOX changes its predicted folder.")
            return
        page.say(f"The predicted folder changes for {count(len(changes))} among {among} INBOX:")
        for entry, was, now in changes[:_SHOWN]:
            page.item(title(entry.subject), f": {was} → ", strong(now))
        page.more(len(changes), _SHOWN)
        if any(self.after.verdicts[entry.identity].folder_id != INBOX for entry, _, _ in changes):
            page.offer("sweep")


def _guess(verdict: Verdict) -> str:
    return verdict.folder if verdict.folder == verdict.best else f"perhaps {verdict.best}"


def _tally(snapshot: Snapshot, filed: list[Example]) -> tuple[int, int, int]:
    pairs = [(snapshot.verdicts[example.identity].folder_id, example.folder) for example in filed]
    right = sum(goes == belongs for goes, belongs in pairs)
    waiting = sum(goes == INBOX != belongs for goes, belongs in pairs)
    return right, len(pairs) - right - waiting, waiting
