"""Runs `mailsort deliver` in a new process for each line of input, imported only once."""

import json
import os
import signal
import sys

from mailsort import cli
from mailsort.cli import deliver  # noqa: F401
from mailsort.feedback import upkeep  # noqa: F401

for line in sys.stdin:
    path, arguments, die_after = json.loads(line)
    if not (child := os.fork()):
        with open(path) as sys.stdin:
            signal.setitimer(signal.ITIMER_REAL, die_after)  # SIGALRM ends it as a kill would
            os._exit(cli.main(arguments))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
