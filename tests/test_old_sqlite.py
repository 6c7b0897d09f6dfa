"""A Python whose SQLite is too old for a ledger."""

import sqlite3

import pytest

from mailsort.errors import Problem
from tests.support import mail


def test_learning_says_what_is_needed_and_mail_is_still_delivered(ana, home, monkeypatch):
    bob = home.box(mail.BOB)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 35, 5))
    for box in (ana, bob):
        with pytest.raises(Problem, match=r"has SQLite 3\.35\.5, and mailsort needs 3\.36\.0"):
            box.learn()
    assert ana.user.ledger_path.exists() and not bob.user.ledger_path.exists()
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]
