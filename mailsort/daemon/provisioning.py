"""Load the language model, and download it in the background if it is missing or damaged.

No verdict waits for a download.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from mailsort.config import Config
from mailsort.errors import NoLanguageModel, Problem
from mailsort.meaning import fetching, files, model

log = logging.getLogger(__name__)

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 60, 3600


def load(config: Config) -> None:
    """A model that is there takes seconds on a busy machine, which the first verdict has not."""
    with suppress(NoLanguageModel, OSError):  # the thread says why, and fetches it
        if wanted := model.of(config):
            wanted.loaded()


def start(config: Callable[[], Config], progress: fetching.Progress) -> None:
    """The thread ends with the daemon, even in the middle of a download."""
    threading.Thread(target=_run, args=(config, progress), name="model", daemon=True).start()


def _run(config: Callable[[], Config], progress: fetching.Progress) -> None:
    wait = _FIRST_WAIT_SECONDS
    while True:
        try:
            _provide(config(), progress)
            wait = _FIRST_WAIT_SECONDS
        except (NoLanguageModel, Problem, OSError) as error:
            log.error("mail that may be urgent stays in INBOX: %s", error)
            wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
        time.sleep(wait)


def _provide(config: Config, progress: fetching.Progress) -> None:
    if not (wanted := model.of(config)):
        return
    try:
        wanted.loaded()
    except NoLanguageModel as error:
        if files.named_folder(config):
            raise
        log.info("%s, and is being fetched", error)
        fetching.fetch(files.own_folder(config), progress)
        wanted.loaded()
        log.info("the language model is ready")
