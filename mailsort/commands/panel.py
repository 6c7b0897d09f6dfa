"""Compare how a user's stored mail would be sorted before and after a change.

The result is the status panel of Stumpf et al.
"""

from dataclasses import dataclass

from mailsort.commands.outcomes import Panel, Rerouted, Tally
from mailsort.commands.preview import INBOX_TRIED, Preview
from mailsort.learn.examples import INBOX, Example, Origin
from mailsort.verdict import Verdict


@dataclass(frozen=True)
class Sample:
    """Verdicts on the same messages, to be compared before and after a change."""

    preview: Preview
    verdicts: dict[str, Verdict]

    @classmethod
    def of(cls, preview: Preview) -> "Sample":
        tried = [example.identity for example in preview.sample]
        tried += [message.identity for message in preview.inbox]
        return cls(preview, {identity: preview.verdict(identity) for identity in tried})


def compare(before: Sample, after: Sample) -> Panel:
    earlier = {example.identity for example in before.preview.sample}
    filed = [example for example in after.preview.sample if example.identity in earlier]
    taught, rerouted, mended = after.preview.training.taught, list[Rerouted](), list[Rerouted]()
    for example in filed:
        old, new = before.verdicts[example.identity], after.verdicts[example.identity]
        if new.folder_id != old.folder_id:
            subject = taught.texts[example.identity].message.subject
            one = Rerouted(subject, taught.folders[example.folder].name, old, new, _waits(example))
            (mended if new.folder_id == example.folder else rerouted).append(one)
    changed = []
    inbox = [one for one in after.preview.inbox if one.identity in after.verdicts]
    for message in inbox:
        was, now = before.verdicts.get(message.identity), after.verdicts[message.identity]
        if was and (was.folder, was.best) != (now.folder, now.best):
            changed.append(Rerouted(message.subject, "INBOX", was, now))
    return Panel(
        before=_tally(before, filed),
        after=_tally(after, filed),
        rerouted=rerouted,
        mended=mended,
        in_inbox=None if before is after else changed,
        inbox_tried=INBOX_TRIED if len(inbox) >= INBOX_TRIED else None,
    )


def _waits(example: Example) -> bool:
    """That a message was left in INBOX does not say that the user wants it there."""
    return example.folder == INBOX and example.origin in (Origin.READ, Origin.FOUND)


def _tally(sample: Sample, filed: list[Example]) -> Tally:
    pairs = [(sample.verdicts[example.identity].folder_id, example) for example in filed]
    right = sum(goes == example.folder for goes, example in pairs)
    waiting = sum(goes == INBOX != example.folder for goes, example in pairs)
    backlog = sum(goes != INBOX and _waits(example) for goes, example in pairs)
    return Tally(right, len(pairs) - right - waiting - backlog, waiting, backlog)
