"""Learn a profile of any kind from a user's examples, with some held back to judge it by."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mailsort.learn.examples import Example, Origin
from mailsort.learn.preferences import ProfileKind
from mailsort.learn.profiles.profile import Profile
from mailsort.mail.keyword import Searchable

LEAST_EXAMPLES = 10
_HELD_BACK = 5
_DRAG_COPIES = 3


def shortage(examples: Sequence[Example]) -> int:
    """How many more messages are needed for two folders to have enough. INBOX may be one."""
    sizes = [size for _, size in Counter(e.folder for e in examples).most_common(2)]
    return sum(max(0, LEAST_EXAMPLES - size) for size in [*sizes, 0, 0][:2])


def held_back(examples: Sequence[Example]) -> set[str]:
    """Every fifth message of each folder. Never a drag, which must be learned from."""
    seen: Counter[int] = Counter()
    held = set()
    for example in examples:
        if example.origin != Origin.DRAG:
            seen[example.folder] += 1
            if seen[example.folder] % _HELD_BACK == 0:
                held.add(example.identity)
    return held


def learn(kind: ProfileKind, filed: Sequence[tuple[Example, Searchable]]) -> Profile:
    """Seeded, so the same examples give the same profile."""
    # These bring in scikit-learn, which takes over a second, and most users have no profile.
    from mailsort.learn.profiles import linear, prototype, rules
    from mailsort.learn.profiles.table import Table

    held = held_back([example for example, _ in filed])
    rows = [
        (example.folder, message)
        for example, message in filed
        if example.identity not in held
        for _ in range(_DRAG_COPIES if example.origin == Origin.DRAG else 1)
    ]
    table, rng = Table(rows, pairs=True, fields=True), np.random.default_rng(0)
    if kind == "prototype":
        return prototype.learn(table, rng, prototype.Settings())
    return (linear if kind == "linear" else rules).learn(table, rng)  # type: ignore[no-any-return]
