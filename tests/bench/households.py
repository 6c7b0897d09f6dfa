"""Small mailboxes whose next mail is known: what stays in INBOX, and what is filed."""

import re
from collections import Counter
from contextlib import contextmanager

from mailsort.mailbox.maildir import reading
from tests.bench import corpora, setting
from tests.support import households
from tests.support.households import Letter

_DAYS = 60  # over which a written household's old mail came


def written(shelf):
    return [households.letters(path) for path in sorted((households.ROOT / shelf).glob("*.tsv"))]


def shared(name):
    """`household` or `modern`."""
    root = corpora.path(name, "cases")
    coming = [
        Letter("urgent" if path.parent.name == "INBOX" else "routine", path.parent.name, raw)
        for path in sorted(root.glob("next/*/*"))
        if (raw := path.read_bytes())
    ]
    return _old(root / "Maildir") + coming


def services():
    """For each language and each amount of filed mail."""
    root, found = corpora.path("services"), []
    for maildir in sorted(root.glob("*-*")):
        old, coming = _old(maildir), []
        folders = {_domain(letter.raw): letter.folder for letter in old if letter.folder != "INBOX"}
        for path in sorted(root.glob(f"{maildir.name.partition('-')[0]}.test/*")):
            role, raw = path.name.partition(".")[0], path.read_bytes()
            coming.append(
                Letter(role, folders[_domain(raw)] if role == "routine" else "INBOX", raw)
            )
        found.append(old + coming)
    return found


def _domain(raw):
    return re.search(rb"(?m)^From:.*@([\w.-]+)", raw)[1]


def _old(maildir):
    found = [
        (entry.path.stat().st_mtime, Letter("old", name, entry.path.read_bytes()))
        for name, folder in reading.folders(maildir).items()
        for entry in reading.entries(folder)
    ]
    return [letter for _, letter in sorted(found)]


@contextmanager
def learned(letters, all_in_inbox=False, **sorting):
    old = [letter for letter in letters if letter.role == "old"]
    with setting.installation() as (home, _):
        home.configure(sorting=sorting)
        box = home.box()
        for number, letter in enumerate(old):
            folder = "INBOX" if all_in_inbox and letter.folder != "Sent" else letter.folder
            box.put(folder, letter.raw, days_ago=1 + _DAYS * (1 - number / len(old)))
        yield box.learn()


def fates(mailboxes, **sorting):
    """Of the coming mail, by its role: how much is `right`, `left` in INBOX or `wrong`."""
    counts = Counter()
    for letters in mailboxes:
        with learned(letters, **sorting) as box:
            for letter in (letter for letter in letters if letter.role != "old"):
                verdict = box.verdict(letter.raw)
                fate = "left" if verdict.folder == "INBOX" else "wrong"
                counts[letter.role, "right" if verdict.folder == letter.folder else fate] += 1
                counts[letter.role] += 1
    return counts


def worst_loss_from_a_drag_back(letters):
    """Each routine message in turn is dragged back. How many fewer of other senders' are filed?"""
    routine, losses = [letter for letter in letters if letter.role == "routine"], []
    for dragged in {_domain(letter.raw): letter for letter in routine}.values():
        others = [one for one in routine if _domain(one.raw) != _domain(dragged.raw)]
        with learned(letters) as box:
            before = sum(box.verdict(one.raw).folder == one.folder for one in others)
            if box.where(box.deliver(dragged.raw)) != ["INBOX"]:
                box.learn().drag(dragged.raw, "INBOX")
                box.learn()
                losses.append(before - sum(box.verdict(o.raw).folder == o.folder for o in others))
    return max(losses)


def after_suggest(letters):
    """All old mail is in INBOX, and a suggestion is confirmed. Each letter, and where it goes."""
    with learned(letters, all_in_inbox=True) as box:
        if confirm := re.search(r"You can send: (confirm \w+)", box.tell("suggest")):
            box.tell(confirm[1])
        lies = {entry.path.read_bytes(): name for name, entry in box.files()}
        return [(one, lies.get(one.raw) or box.verdict(one.raw).folder) for one in letters]
