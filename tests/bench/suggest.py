"""`suggest` for a user who has all their mail in INBOX."""

import random
import re
import time
from collections import Counter

from mailsort.commands.outcomes import FoldersFilled
from mailsort.mail import wire
from mailsort.mailbox.maildir import reading
from tests.bench import corpora, setting
from tests.bench.tables import show

_FIRST_SHARE = 0.8
_NOT_IN_INBOX = ("Sent", "Archive")
_OF_PEOPLE = ("dean-c", "donoho-l", "heard-m", "mcconnell-m", "mckay-j")


def main():
    rows = [
        _modern("modern"),
        _modern("modern, with urgent mail", with_urgent=True),
        _modern("modern, half of it archived", with_archive=True),
        _lists(),
    ]
    head = ["mailbox", "folders", "backlog filed", "next bulk mail filed", "other mail moved"]
    show("Suggestions", [*head, "suggest, s", "confirm, s"], rows)
    show("Office mail", ["mailbox", "messages", "proposed"], map(_proposed, _OF_PEOPLE))


def _mail_of(maildir):
    """Each message with its folder and time, oldest first."""
    found = [
        (name, entry.path.read_bytes(), entry.path.stat().st_mtime)
        for name, folder in reading.folders(maildir).items()
        for entry in reading.entries(folder)
    ]
    return sorted(found, key=lambda one: one[2])


def _modern(name, with_urgent=False, with_archive=False):
    """What belongs in INBOX there is people's mail, and firms' urgent mail."""
    root = corpora.path("modern", "cases")
    backlog = _mail_of(root / "Maildir")
    coming = [(p.parent.name, p.read_bytes(), 0) for p in sorted(root.glob("next/*/*"))]
    if with_urgent:  # earlier copies of what is to come
        urgent = [raw for folder, raw, _ in coming if folder == "INBOX"]
        again = [re.sub(rb"(?im)^(Message-ID: *<)", rb"\1old.", raw) for raw in urgent]
        for number, raw in enumerate(again):  # spread evenly over the backlog
            place = number * len(backlog) // len(again)
            backlog.insert(place, ("INBOX", raw, backlog[place][2]))
    if with_archive:
        rng = random.Random(1)
        backlog = [
            ("Archive" if folder != "Sent" and rng.random() < 0.5 else folder, *rest)
            for folder, *rest in backlog
        ]
    return [name, *_run(backlog, coming, stays="INBOX")]


def _lists():
    mail = _mail_of(corpora.path("lists-2023"))
    cut = int(_FIRST_SHARE * len(mail))
    return ["lists-2023", *_run(mail[:cut], mail[cut:], stays=None)]


def _piled_up(home, backlog):
    box = home.box()
    for folder, raw, arrived in backlog:
        days_ago = (backlog[-1][2] - arrived) / 86400 + 1
        box.put(folder if folder.startswith(_NOT_IN_INBOX) else "INBOX", raw, days_ago=days_ago)
    return box.learn()


def _run(backlog, coming, stays):
    with setting.installation() as (home, _):
        box, start = _piled_up(home, backlog), time.perf_counter()
        command = re.search(r"You can send: (confirm \w+)", box.tell("suggest"))[1]
        suggested = time.perf_counter()
        [filled] = [one for one in box.outcomes(command) if isinstance(one, FoldersFilled)]
        seconds = suggested - start, time.perf_counter() - suggested
        lies = {wire.identity(entry.path.read_bytes()): name for name, entry in box.files()}
        old = [(f, lies[wire.identity(raw)]) for f, raw, _ in backlog if f not in _NOT_IN_INBOX]
        new = [(folder, box.verdict(raw).folder) for folder, raw, _ in coming]
    became = {}  # the proposal that took most of each true folder
    for (truth, folder), _ in Counter(pair for pair in old if pair[1] != "INBOX").most_common():
        became.setdefault(truth, folder)

    def filed(pairs):
        bulk = [folder == became.get(truth) for truth, folder in pairs if truth != stays]
        return f"{sum(bulk):,} of {len(bulk):,}"

    other = [folder != "INBOX" for truth, folder in old + new if truth == stays]
    return [
        ", ".join(act.name for act, _ in filled.folders),
        filed(old),
        filed(new),
        f"{sum(other)} of {len(other)}" if other else "",
        *(f"{one:.1f}" for one in seconds),
    ]


def _proposed(name):
    backlog = _mail_of(corpora.path(name))
    with setting.installation() as (home, _):
        [_, outcome] = _piled_up(home, backlog).outcomes("suggest")
    [suggestion] = getattr(outcome, "would", [outcome])
    sources = [f"{name} ({n})" for one in suggestion.proposals for name, n in one.sources]
    return [name, f"{suggestion.in_inbox:,}", ", ".join(sources) or "nothing"]
