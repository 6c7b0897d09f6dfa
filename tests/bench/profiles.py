"""Pazzani's nine profiles on spamassassin, each kind with many folders, and the terms chosen."""

import time
from collections import defaultdict

import numpy as np
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import normalize

from mailsort.learn.examples import INBOX
from mailsort.learn.profiles import learning, linear, prototype, rules
from mailsort.learn.profiles.table import Table
from mailsort.mail.keyword import Searchable
from tests.bench import corpora
from tests.bench.tables import percent, show

SEEDS = 10
SHOWN = 6  # terms of each folder
SETTINGS = {"words": (False, 0), "pairs": (True, 0), "pairs, 20% noise": (True, 0.2)}
KINDS = {
    "rules": rules.learn,
    "linear": linear.learn,
    "prototype": lambda table, rng: prototype.learn(table, rng, prototype.Settings(keep=None)),
    "prototype, pruned": lambda table, rng: prototype.learn(table, rng, prototype.Settings()),
}


def accuracy(profile, test):
    return np.mean([profile.folder(message) == folder for folder, message in test])


def peers(table, test):
    """Naive Bayes and Rocchio on the same 128 terms as the prototypes."""
    columns, _ = table.telling(0, 128)
    held = table.presence(columns)
    asked = np.array([[m.has(table.term(c)) for c in columns] for _, m in test])
    truth = np.searchsorted(table.folders, [folder for folder, _ in test])
    yield "naive Bayes", BernoulliNB().fit(held, table.label).score(asked, truth)
    idf = np.log(len(held) / held.sum(0))
    vectors = normalize(held * idf)
    centres = normalize([vectors[table.label == folder].mean(0) for folder in (0, 1)])
    yield "Rocchio", np.mean(((asked * idf) @ centres.T).argmax(1) == truth)


def paper():
    mail = [(m.folder.id, Searchable(m.message)) for m in corpora.mailbox("spamassassin").mail]
    results = defaultdict(lambda: defaultdict(list))
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        order = rng.permutation(len(mail))
        chosen = [i for i in order if mail[i][0] == 2][:100] + [
            i for i in order if mail[i][0] == 1
        ][:93]
        others = rng.permutation(np.setdiff1d(order, chosen))
        test = [mail[i] for i in others[:1000]]
        for setting, (pairs, noise) in SETTINGS.items():
            flipped = set(rng.choice(chosen, round(noise * len(chosen)), replace=False))
            train = [(3 - mail[i][0] if i in flipped else mail[i][0], mail[i][1]) for i in chosen]
            table = Table(train, pairs, fields=False)
            for kind, learn in KINDS.items():
                profile = learn(table, np.random.default_rng(seed))
                results[kind][setting].append((accuracy(profile, test), profile.size))
            for peer, score in peers(table, test):
                results[peer][setting].append((score, 128))
    show(
        "Pazzani's setting: accuracy in percent (terms)",
        ["profile", *SETTINGS],
        [
            [kind] + [f"{percent(a)} ({n:.0f})" for a, n in (np.mean(r, 0) for r in runs.values())]
            for kind, runs in results.items()
        ],
    )


def many_folders():
    rows = []
    for name in ("five-folders", "farmer-d"):
        filed = [(m.example(), Searchable(m.message)) for m in corpora.mailbox(name).mail]
        held = learning.held_back([example for example, _ in filed])
        test = [(example.folder, m) for example, m in filed if example.identity in held]
        for kind in ("prototype", "linear", "rules"):
            start = time.perf_counter()
            profile = learning.learn(kind, filed)
            seconds = time.perf_counter() - start
            rows.append(
                [name, kind, percent(accuracy(profile, test)), profile.size, f"{seconds:.1f}"]
            )
    show("Profiles for many folders", ["mailbox", "profile", "accuracy", "terms", "seconds"], rows)


def leading_terms(profile, folder):
    """Of those that speak for the folder. A rule's terms are joined by &."""
    clauses = [clause for clause in profile.clauses if clause.folder == folder]
    if profile.kind == "rules":
        terms = [" & ".join(str(term) for term, _ in rule.terms) for rule in clauses]
    else:
        terms = [str(term) for clause in clauses for term, weight in clause.terms if weight > 0]
    return f"`{', '.join(terms[:SHOWN])}`" if terms else ""


def terms():
    household = corpora.loaded(corpora.path("household", "cases") / "Maildir")
    for name, box in (("household", household), ("five-folders", corpora.mailbox("five-folders"))):
        filed = [(m.example(), Searchable(m.message)) for m in box.mail]
        kinds = ("prototype", "linear", "rules")
        profiles = [learning.learn(kind, filed) for kind in kinds]
        folders = sorted({(m.folder.name, m.folder.id) for m in box.mail if m.folder.id != INBOX})
        show(
            f"Terms for {name}",
            ["folder", *kinds],
            [[folder, *(leading_terms(one, id) for one in profiles)] for folder, id in folders],
        )


def main():
    paper()
    many_folders()
    terms()
