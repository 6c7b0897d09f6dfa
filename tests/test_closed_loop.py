"""The replay in which a simulated user teaches."""

import json
from collections import Counter
from itertools import chain

import pytest

from mailsort import config, mailbox
from mailsort.evaluation import loading, replay
from mailsort.evaluation.figures import Outcome, figures
from mailsort.evaluation.user import CASUAL
from mailsort.learn.decide import Thresholds
from mailsort.learn.examples import INBOX, Origin
from mailsort.verdict import Verdict
from tests.support import mail
from tests.support.firms import BANK, Firms


def loaded(box):
    source = mailbox.at(str(box.root), config.Folders())
    return replay.Mailbox(*loading.load(source)[:2], loading.load_sent(source))


@pytest.mark.parametrize(("diligence", "least", "most"), [(1, 1, 1), (0.7, 0.5, 0.9)])
def test_the_user_drags_a_share_a_day_late_and_the_rest_teaches_inbox(home, diligence, least, most):
    box, lessons = loaded(home.box().fill(40, {"invoice": "Invoices"})), []

    def learner(examples):
        lessons.append(examples)
        return lambda filed: Verdict("unsure")

    list(replay.closed_loop(box, learner, diligence))
    assert [len(examples) for examples in lessons[:4]] == [0, 0, 1, 2]
    taught = Counter((e.origin, e.folder == INBOX, e.source) for e in lessons[-1])
    assert least <= taught.pop((Origin.DRAG, False, INBOX)) / len(lessons[-1]) <= most
    assert set(taught) <= {(Origin.READ, True, 0)}


def test_a_wrong_move_counts_against_the_drags_saved():
    went = [("A", "A"), ("A", "A"), ("A", "B"), ("A", "INBOX"), ("INBOX", "A"), ("INBOX", "INBOX")]
    results = [Outcome(0, truth, Verdict("model", folder=folder)) for truth, folder in went]
    assert figures(results)["saved"] == 0.25


def test_sent_mail_counts_only_from_its_own_time_on(home):
    senders, ana = Firms(), home.box()
    for age in range(20, 5, -1):
        ana.put("Bank", senders.payment(), days_ago=age)
    ana.put("Sent", mail.written("Pago con tarjeta", "¿Qué es?", mail.ANA, BANK), days_ago=3)
    for age in (4, 2):
        reply = mail.written("Re: Pago con tarjeta", mail.text_of(senders.payment()), BANK)
        ana.put("Bank", reply, days_ago=age)
    box = loaded(ana)
    *_, before, after = chain(
        *replay.closed_loop(box, box.learner(Thresholds(config.Sorting().threshold, 1)), 1)
    )
    assert (before.verdict.folder, after.verdict.basis) == ("Bank", "answer")


def test_a_user_who_leaves_some_mail_undragged_still_gets_it_filed(home):
    ana = home.box().fill(40)
    done = home.run("evaluate", ana.root, "--casual", "--json")
    assert json.loads(done.stdout)["saved"] > CASUAL  # more than they would drag themselves
    assert home.run("evaluate", ana.root).stdout.startswith("mailsort would have saved ")
