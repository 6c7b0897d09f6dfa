"""A short, seeded soak run on invented mail. `make soak` is the long one."""

import pytest

from tests.soak.counting import MUST_BE_ZERO, MUST_HAPPEN
from tests.soak.faults import FAULTS
from tests.soak.run import HOOKS, soak
from tests.support import mail
from tests.support.home import FILED


@pytest.mark.parametrize("hook", HOOKS)
def test_under_faults_nothing_is_lost_altered_leaked_or_misreported(hook):
    filed = [(folder, mail.of_kind(kind)) for kind, folder in FILED.items() for _ in range(12)]
    sent = [mail.of_kind(kind) for _ in range(40) for kind in (*FILED, "personal")]
    counts = soak(hook, filed, sent, moved_at_once=300)
    assert {name: counts[name] for name in MUST_BE_ZERO if counts[name]} == {}
    assert counts["copies accepted"] == 230 and counts["faults"] >= len(FAULTS)
    assert all(counts[name] for name in MUST_HAPPEN)
