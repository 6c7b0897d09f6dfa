"""`python -m tests.soak [HOOK...]`: 10,000 real messages through each hook."""

import os
import re
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from functools import partial

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from mailsort.mail import wire
from mailsort.mailbox.maildir import reading as maildir
from tests.bench import corpora
from tests.bench.tables import show
from tests.soak.counting import MUST_BE_ZERO, MUST_HAPPEN
from tests.soak.run import HOOKS, soak
from tests.support import mail, servers

MESSAGES = 10_000
MOVED_AT_ONCE = 20_000
MAILBOXES = ("farmer-d", "r-lists-2023", "spamassassin")
WELL_FORMED = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")


def real_mail():
    """(folder, bytes) in order of arrival, less what SMTP or Postfix would itself have to mend."""
    found = {}
    for name in MAILBOXES:
        for folder, path in maildir.folders(corpora.path(name)).items():
            for entry in maildir.entries(path):
                raw = wire.without_return_path(
                    wire.without_mbox_line(mail.lf(entry.path.read_bytes()))
                )
                if WELL_FORMED.fullmatch(wire.split(raw)[0]) and not re.search(rb"[\r\0]", raw):
                    found[wire.identity(raw)] = (
                        entry.file_name,
                        folder,
                        raw + b"\n" * (raw[-1:] != b"\n"),
                    )
    return [(folder, raw) for _, folder, raw in sorted(found.values())]


def reported(filed, sent, hook):
    try:
        counts = soak(hook, filed, sent, MOVED_AT_ONCE)
    except Exception:
        traceback.print_exc()  # and the other hooks go on
        return None
    print(hook, counts, file=sys.stderr, flush=True)
    return counts


if __name__ == "__main__":
    if reason := servers.unavailable():
        sys.exit(f"The soak run needs Postfix and Dovecot: {reason}.")
    everything = real_mail()
    filed = everything[::8]
    sent = [raw for number, (_, raw) in enumerate(everything) if number % 8][:MESSAGES]
    hooks = sys.argv[1:] or HOOKS
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        rows = dict(zip(hooks, pool.map(partial(reported, filed, sent), hooks), strict=True))
    if failed := [hook for hook, row in rows.items() if not row]:
        sys.exit(f"These did not finish: {', '.join(failed)}.")
    names = list(next(iter(rows.values())))
    show("Soak", ["", *rows], [[name, *(row[name] for row in rows.values())] for name in names])
    if not all(row[name] for row in rows.values() for name in MUST_HAPPEN):
        sys.exit(f"A run proves nothing without each of these: {', '.join(MUST_HAPPEN)}.")
    sys.exit(any(row[name] for row in rows.values() for name in MUST_BE_ZERO))
