"""A short, seeded soak run on invented mail.

`make soak` adds IMAP, a second daemon and faults of Dovecot's, and has the page with every hook.
"""

import pytest

from tests.soak.counting import MUST_BE_ZERO, MUST_HAPPEN
from tests.soak.faults import OF_THE_HOST, OF_THE_LANGUAGE_MODEL
from tests.soak.run import soak
from tests.support import mail
from tests.support.home import FILED


# The page is the same with any hook, and all hooks but the pipe share the daemon's language model.
@pytest.mark.parametrize(
    ("hook", "kinds", "has_page"),
    [
        pytest.param("milter", OF_THE_HOST, False, id="milter"),
        pytest.param("sieve", OF_THE_HOST, False, id="sieve"),
        pytest.param("lmtp", OF_THE_HOST + OF_THE_LANGUAGE_MODEL, False, id="lmtp"),
        pytest.param("pipe", OF_THE_HOST + OF_THE_LANGUAGE_MODEL, True, id="pipe"),
    ],
)
def test_under_faults_nothing_is_lost_altered_leaked_or_misreported(hook, kinds, has_page):
    filed = [(folder, mail.of_kind(kind)) for kind, folder in FILED.items() for _ in range(12)]
    sent = [mail.of_kind(kind) for _ in range(40) for kind in (*FILED, "personal")]
    counts = soak(hook, filed, sent, moved_at_once=300, kinds=kinds, has_page=has_page)
    print(counts)
    assert {name: counts[name] for name in MUST_BE_ZERO if counts.get(name)} == {}
    assert counts["copies accepted"] == 230 and counts["faults"] == len(kinds)
    assert [name for name in MUST_HAPPEN if counts.get(name) == 0] == []
    assert ("page acts" in counts) == has_page
