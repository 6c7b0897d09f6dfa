"""The shortcuts that `evaluate` takes in a large mailbox."""

import json

import numpy as np
import pytest
from scipy import sparse

from mailsort.cli.evaluate import evaluate
from mailsort.cli.parser import parse
from mailsort.evaluation import refitting, sampling
from mailsort.learn import ridge
from mailsort.learn.examples import Example
from tests.support import mail
from tests.test_urgent import ad, code

ALL = 120


def task(rows, seed=0):
    """Some of the same random examples, whose terms weigh the same every time."""
    rng = np.random.default_rng(seed)
    terms = rng.random((ALL, 60), np.float32) * (rng.random((ALL, 60)) < 0.3)
    terms /= np.linalg.norm(terms, axis=1, keepdims=True)
    label, dragged = rng.integers(3, size=ALL)[rows], (rng.random(ALL) < 0.5)[rows]
    return ridge.Task(
        [Example(row, 0, str(row), 0, "") for row in rows],
        sparse.csc_array(terms[rows]),
        np.float32(ALL - np.array(rows)),
        label,
        dragged,
        np.full(len(rows), 0.1, np.float32),
        np.eye(3, dtype=np.float32)[label],
    )


@pytest.fixture
def afresh(monkeypatch):
    """The size of each fit that was begun afresh."""
    sizes, likeness = [], ridge.likeness
    monkeypatch.setattr(refitting, "_FEW", 10)
    monkeypatch.setattr(ridge, "likeness", lambda t: sizes.append(t.shape[0]) or likeness(t))
    return sizes


def test_an_extended_fit_is_the_exact_one_if_no_weight_has_changed(afresh):
    late = [row for row in range(70) if row != 50]
    days = [range(50), range(50), range(56), late[:60], range(62), range(100), range(1, 105)]
    refitter = refitting.Refitter()
    solutions = [refitter.solve(task(list(rows))) for rows in days]
    assert afresh == [50, 60, 100, 104]
    for rows, found in zip(days, solutions, strict=True):
        exact = ridge.solve(task(list(rows)))
        assert np.allclose(found.pull, exact.pull, atol=1e-3) and np.allclose(found.kin, exact.kin)
    assert np.allclose(
        solutions[2].from_earlier, ridge.solve(task(range(56))).from_earlier, atol=1e-3
    )


def test_a_fit_that_cannot_be_extended_is_begun_afresh(afresh):
    refitter, other = refitting.Refitter(), task(list(range(60)))
    other = other._replace(terms=sparse.csc_array(np.ones((60, 1), np.float32)))
    refitter.solve(task(list(range(50))))
    assert np.allclose(refitter.solve(other).pull, ridge.solve(other).pull, atol=1e-3)


def evaluated(capsys, *arguments):
    evaluate(parse(["evaluate", "--json", *map(str, arguments)]))
    return json.loads(capsys.readouterr().out)


def test_it_says_what_it_sampled_and_full_samples_nothing(home, monkeypatch, capsys):
    ana = home.box().fill(10)
    assert evaluated(capsys, ana.root)["sampled"] == []
    ana.learn().answer_to("help")  # a reply, which is among the newest and is not replayed
    for name, value in (("NEWEST", 31), ("_MOST_FITS", 4), ("_MOST_READ", 10)):
        monkeypatch.setattr(sampling, name, value)
    found = evaluated(capsys, ana.root)
    newest, days, urgency = found["sampled"]
    assert found["messages"] == 30
    assert "newest 30 messages" in newest and "days with mail" in days and "1 in 3" in urgency
    found = evaluated(capsys, ana.root, "--full")
    assert (found["messages"], found["sampled"]) == (40, [])


def test_urgent_mail_of_inbox_is_read_whatever_the_sample(home, monkeypatch, capsys):
    ana = home.box()
    for age in range(14):
        ana.put("Offers", ad(age), days_ago=age + 3)
    ana.put("INBOX", mail.written("Hello", "Lunch?", "news@tollan.example"), days_ago=30)
    ana.put("INBOX", code())
    monkeypatch.setattr(sampling, "_MOST_READ", 1)
    found = evaluated(capsys, ana.root)
    assert found["coverage"] > 0.5 and found["inbox_errors"] == 0
