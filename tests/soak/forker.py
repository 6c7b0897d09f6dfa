"""Runs `mailsort deliver` in a new process for each line of input. Its argument is the config.

Most of a delivery's time goes on imports and on loading the language model, so this process does
both beforehand. Each twentieth delivery loads the model by itself.
"""

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from mailsort import cli, config
from mailsort.cli import deliver  # noqa: F401
from mailsort.errors import NoLanguageModel
from mailsort.feedback import upkeep  # noqa: F401
from mailsort.meaning import model, weights

language_model = model.of(config.load(Path(sys.argv[1])))
weights.shipped()
for number, line in enumerate(sys.stdin):
    path, address, die_after = json.loads(line)
    with suppress(NoLanguageModel):
        language_model.loaded()
    gc.freeze()
    if not (child := os.fork()):
        if number % 20 == 0:
            model._slot.cache_clear()
        with open(path) as sys.stdin:
            signal.setitimer(signal.ITIMER_REAL, die_after)  # SIGALRM ends it as a kill would
            os._exit(cli.main(["--config", sys.argv[1], "deliver", address]))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
