"""Other sorters. PEERS give a guess for each message of the open replay, and LEARNERS fit the
closed loop."""

import subprocess
import tempfile
import warnings
from collections import Counter
from itertools import groupby

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from mailsort.learn.examples import INBOX
from mailsort.verdict import Verdict
from tests.bench import corpora


def last_folder(mailbox):
    """The sender's last folder, or for a new sender the largest folder."""
    last, sizes = {}, Counter({"INBOX": 0})
    for day in mailbox.days():
        yield from (last.get(filed.message.sender, sizes.most_common(1)[0][0]) for filed in day)
        for filed in day:
            last[filed.message.sender] = filed.folder.name
            sizes[filed.folder.name] += 1


def _text(filed):
    message = filed.message
    return " ".join([message.subject, message.sender, *message.recipients, message.body])


def _refitted(mailbox, make):
    """Fitted anew each day."""
    counts = CountVectorizer().fit_transform(map(_text, mailbox.mail))
    truth, seen = np.array([filed.folder.name for filed in mailbox.mail]), 0
    for day in mailbox.days():
        if len(set(truth[:seen])) < 2:
            yield from [truth[0] if seen else "INBOX"] * len(day)
        else:
            known = counts[: seen + len(day), np.unique(counts[:seen].indices)]
            with warnings.catch_warnings(action="ignore"):
                yield from make().fit(known[:seen], truth[:seen]).predict(known[seen:])
        seen += len(day)


def naive_bayes(mailbox):
    return _refitted(mailbox, lambda: MultinomialNB(alpha=0.01))


def linear_svm(mailbox):
    def make():
        return make_pipeline(
            TfidfTransformer(sublinear_tf=True), LinearSVC(tol=0.01, random_state=0)
        )

    return _refitted(mailbox, make)


def by_folder(mail):
    ordered = sorted(mail, key=lambda filed: filed.folder.id)
    return [
        (folder, [corpora.file(f) for f in group])
        for folder, group in groupby(ordered, lambda f: f.folder)
    ]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def ifile(mailbox):
    names = {f"f{folder.id}": folder.name for folder in mailbox.folders}
    with tempfile.TemporaryDirectory() as scratch:
        command = ("ifile", "-h", "-b", f"{scratch}/data")
        for number, day in enumerate(mailbox.days()):
            guesses = (
                run(*command, "-q", "-c", *(corpora.file(f) for f in day)).splitlines()
                if number
                else []
            )
            assert len(guesses) == len(day) or not number
            yield from [names[line.split()[-1]] for line in guesses] or ["INBOX"] * len(day)
            for folder, paths in by_folder(day):
                run(*command, "-i", f"f{folder.id}", *paths)


def bogofilter(mailbox):
    """Junk where its score is above its neutral 0.52, so that it never answers "unsure"."""
    with tempfile.TemporaryDirectory() as scratch:
        command = ("bogofilter", "-C", "-d", scratch)
        for number, day in enumerate(mailbox.days()):
            for filed in day:
                score = run(*command, "-TT", "-I", corpora.file(filed)) if number else "0"
                yield "Junk" if float(score) > 0.52 else "INBOX"
            for folder, paths in by_folder(day):
                run(*command, "-s" if folder.kind == "junk" else "-n", "-B", *paths)


PEERS = {
    "sender's last folder": last_folder,
    "naive Bayes": naive_bayes,
    "linear SVM": linear_svm,
    "ifile": ifile,
}


def _filing_in(mailbox, folder_id):
    name = next(folder.name for folder in mailbox.folders if folder.id == folder_id)
    return Verdict("model", folder=name, folder_id=folder_id, best=name)


def last_folder_learner(mailbox):
    """Mail from a new sender stays in INBOX."""

    def learn(examples):
        last = {example.sender: example.folder for example in sorted(examples)}
        return lambda filed: _filing_in(mailbox, last.get(filed.message.sender, INBOX))

    return learn


def naive_bayes_learner(mailbox):
    """It files in its likeliest folder. Its chances are too near 0 or 1 to set a threshold on."""
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(map(_text, mailbox.mail))
    rows = {filed.message.identity: row for row, filed in enumerate(mailbox.mail)}

    def learn(examples):
        if not examples:
            return lambda filed: _filing_in(mailbox, INBOX)
        taught = counts[[rows[example.identity] for example in examples]]
        known = np.unique(taught.indices)
        with warnings.catch_warnings(action="ignore"):
            model = MultinomialNB(alpha=0.01).fit(taught[:, known], [e.folder for e in examples])

        def judge(filed):
            [folder_id] = model.predict(vectorizer.transform([_text(filed)])[:, known])
            return _filing_in(mailbox, int(folder_id))

        return judge

    return learn


LEARNERS = {"sender's last folder": last_folder_learner, "naive Bayes": naive_bayes_learner}
