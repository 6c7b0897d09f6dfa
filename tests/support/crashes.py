"""Kill a piece of work at a chosen point, as SIGKILL would find it."""

import os
import signal
import sys

_WATCHED = ("/sync/", "/mailbox/", "/state/", "/feedback/queue", "/forwarding")


def run(work, die_at=None):
    """In a process of its own, which dies at that call within the code that has effects.

    Returns how many such calls it made, or None if it died.
    """
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        with open(reading) as pipe:
            calls = pipe.read()
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)
        return int(calls) if calls else None
    calls = 0

    def count(frame, event, _):
        nonlocal calls
        if event == "c_call" and any(part in frame.f_code.co_filename for part in _WATCHED):
            calls += 1
            if calls == die_at:
                os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.setprofile(count)
        work()
        sys.setprofile(None)
        os.write(writing, str(calls).encode())
        os._exit(0)
    finally:
        os._exit(1)
