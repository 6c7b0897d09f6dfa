"""Real drags, among all that looks like them. MAILSORT_SEEDS=500 tries more seeds."""

import os

import pytest

from mailsort.hooks import pipe
from mailsort.state.ledger import opened
from tests.worlds.on_imap import ImapWorld
from tests.worlds.on_maildir import MaildirWorld
from tests.worlds.world import CHOSEN

SEEDS = range(int(os.environ.get("MAILSORT_SEEDS", 4)))
STEPS = 50


@pytest.mark.back_ends("maildir", "dovecot")
@pytest.mark.parametrize("seed", SEEDS)
def test_history_holds_exactly_the_real_drags_and_only_new_mail_moves(
    home, back_end, sink, monkeypatch, seed
):
    monkeypatch.setattr(pipe, "_follow_up", lambda *_: None)
    world = (MaildirWorld if back_end == "maildir" else ImapWorld)(home, sink, seed)
    world.run(STEPS)
    with opened(world.ana.user) as ledger:
        assert world.drags and len(ledger.preferences.actions) == len(CHOSEN)
