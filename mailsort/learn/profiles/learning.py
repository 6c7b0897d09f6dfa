"""Learn a profile of any kind from a user's examples, with some held back to judge it by."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mailsort.learn.examples import Example, Origin
from mailsort.learn.preferences import ProfileKind
from mailsort.learn.profiles.profile import Profile
from mailsort.mail.keyword import Searchable

LEAST_EXAMPLES = 10  # in each of two folders; a round figure
_HOLD_BACK_EVERY = 5  # the usual split of four to one
_DRAG_COPIES = 3  # as a drag counts in the model: see examples.STRENGTH


def shortage(examples: Sequence[Example]) -> int:
    """How many more messages are needed for two folders to have enough. INBOX may be one."""
    sizes = [size for _, size in Counter(e.folder for e in examples).most_common(2)]
    return 2 * LEAST_EXAMPLES - sum(min(size, LEAST_EXAMPLES) for size in sizes)


def held_back(examples: Sequence[Example]) -> set[str]:
    """Every fifth message of each folder. Never a drag, which must be learned from."""
    seen: Counter[int] = Counter()
    identities = set()
    for example in examples:
        if example.origin != Origin.DRAG:
            seen[example.folder] += 1
            if seen[example.folder] % _HOLD_BACK_EVERY == 0:
                identities.add(example.identity)
    return identities


def learn(kind: ProfileKind, filed: Sequence[tuple[Example, Searchable]]) -> Profile:
    """Seeded, so the same examples give the same profile."""
    # Most users have no profile.
    from mailsort.learn.profiles import linear, prototype, rules
    from mailsort.learn.profiles.table import Table

    for_testing = held_back([example for example, _ in filed])
    rows = []
    for example, message in filed:
        if example.identity not in for_testing:
            copies = _DRAG_COPIES if example.origin == Origin.DRAG else 1
            rows += [(example.folder, message)] * copies
    table = Table(rows, pairs=True, fields=True)
    rng = np.random.default_rng(0)
    if kind == "prototype":
        return prototype.learn(table, rng, prototype.Settings())
    if kind == "linear":
        return linear.learn(table, rng)
    return rules.learn(table, rng)
