"""The page keeps a user's verdicts between changes. They must be those of a fresh start."""

import random

from mailsort.commands.context import Context
from mailsort.commands.panel import Sample
from mailsort.demo import invented
from mailsort.web.contexts import read_only
from tests.support import mail

VERBS = ("add", "more", "less", "remove", "always", "never")
TERMS = ("invoice", "ticket", '"amount due"', "from:@work.example", "subject:trip", "garden")


def test_verdicts_that_are_kept_across_changes_equal_those_worked_out_afresh(home):
    ana, rng, kept, seen = home.box().fill(), random.Random(1), None, set()
    for kind in invented.KINDS:
        ana.put("INBOX", mail.of_kind(kind), read=False)
    ana.learn()
    for _ in range(20):
        folder = rng.choice(["Invoices", "Travel"])
        line = f"{rng.choice(VERBS)} {folder}: {rng.choice(TERMS)}"
        ana.told(rng.choice([line] * 5 + ["undo", "caution high"]))
        ana.told("yes")  # if it is held
        with read_only(home.config, ana.user) as account:
            kept = Context(account, kept)
            verdicts = Sample.of(kept.preview()).verdicts
            fresh = Context(account)
            fresh.meanings = kept.meanings
            assert verdicts == Sample.of(fresh.preview()).verdicts, line
        seen.add(str(verdicts))
    assert len(seen) > 5
