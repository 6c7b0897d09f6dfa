"""The log goes to standard error, where systemd's journal adds the time."""

import logging
import re


def start(level: int) -> None:
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(message)s")
    for name in ("mailsort", "__main__"):
        logging.getLogger(name).setLevel(level)
    for talkative in ("mailparser", "mail.log"):  # they quote messages
        logging.getLogger(talkative).setLevel(logging.CRITICAL)


def gist(complaint: str) -> str:
    """To tell whether it has been logged before. Servers put times in their answers."""
    return re.sub(r"[\d.+ ]+", " ", complaint)
