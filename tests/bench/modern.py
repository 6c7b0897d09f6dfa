"""Urgent mail from senders whose usual mail is filed. No weight is fitted on this mailbox."""

from collections import Counter

from mailsort.evaluation.loading import Filed
from mailsort.mail.message import read
from mailsort.mail.terms import extract
from tests.bench import corpora, peers, prior
from tests.bench.tables import show


def main():
    root = corpora.path("modern", "cases")
    mailbox = corpora.loaded(root / "Maildir")
    folders, coming = {folder.name: folder for folder in mailbox.folders}, []
    for path in sorted(root.glob("next/*/*")):
        message = read(path.read_bytes())
        coming.append(Filed(float("inf"), folders[path.parent.name], message, extract(message)[0]))
    learners = {"mailsort": mailbox.learner(prior.DEFAULTS)}
    learners |= {name: learner(mailbox) for name, learner in peers.LEARNERS.items()}
    rows = []
    for name, learner in learners.items():
        judge = learner([filed.example() for filed in mailbox.mail])
        total = Counter(filed.folder.kind for filed in coming)
        right = Counter(f.folder.kind for f in coming if judge(f).folder == f.folder.name)
        rows.append([name, *(f"{right[kind]} of {total[kind]}" for kind in ("inbox", "plain"))])
    show("Modern mail", ["sorter", "urgent mail stays", "usual mail is filed"], rows)
