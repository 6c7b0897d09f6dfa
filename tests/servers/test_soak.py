"""A short, seeded soak run on invented mail. `make soak` adds IMAP, and faults of Dovecot's."""

import pytest

from tests.soak.counting import MUST_BE_ZERO, MUST_HAPPEN
from tests.soak.faults import OF_THE_HOST
from tests.soak.run import soak
from tests.support import mail
from tests.support.home import FILED


@pytest.mark.parametrize("hook", ["milter", "sieve", "lmtp", "pipe"])
def test_under_faults_nothing_is_lost_altered_leaked_or_misreported(hook):
    filed = [(folder, mail.of_kind(kind)) for kind, folder in FILED.items() for _ in range(12)]
    sent = [mail.of_kind(kind) for _ in range(40) for kind in (*FILED, "personal")]
    counts = soak(hook, filed, sent, moved_at_once=300, kinds=OF_THE_HOST)
    assert {name: counts[name] for name in MUST_BE_ZERO if counts[name]} == {}
    assert counts["copies accepted"] == 230 and counts["faults"] >= len(OF_THE_HOST)
    assert [name for name in MUST_HAPPEN if not counts[name]] == []
    print(counts)
