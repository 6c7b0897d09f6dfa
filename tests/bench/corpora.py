"""The public mailboxes, unpacked once into a scratch folder."""

import os
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from mailsort import mailbox as mailboxes
from mailsort.config import Folders
from mailsort.evaluation import loading, replay
from mailsort.mail import wire
from mailsort.mailbox.maildir import reading

SEVEN = (
    "beck-s",
    "farmer-d",
    "kaminski-v",
    "motley-m",
    "stepenovitch-j",
    "r-lists-2023",
    "spamassassin",
)
EIGHT = (
    "motley-m",
    "stepenovitch-j",
    "mcconnell-m",
    "mckay-j",
    "dean-c",
    "heard-m",
    "donoho-l",
    "mccarty-d",
)
LARGE = ("kaminski-v", "farmer-d", "r-lists-2023", "beck-s")
FITTED = (*LARGE, "spamassassin", "lists-2023", *EIGHT)
SHARED = Path(os.environ.get("MAILSORT_SHARED") or Path(__file__).parents[3] / "shared")
SCRATCH = Path(tempfile.gettempdir()) / f"mailsort-corpora-{os.getuid()}"
_FILES = {}


def path(name, shelf="corpora"):
    if not (SCRATCH / name).is_dir():
        archive = SHARED / shelf / f"{name}.tar.xz"
        if not archive.exists():
            raise SystemExit(f"{archive} is missing. See docs/benchmarks.md.")
        SCRATCH.mkdir(0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=SCRATCH) as draft, tarfile.open(archive) as tar:
            tar.extractall(draft, filter="data")
            Path(draft, name).rename(SCRATCH / name)
    return SCRATCH / name


@cache
def mailbox(name):
    """spamassassin's owner has no spam filter, so Junk is learned in full."""
    for folder in reading.folders(path(name)).values():
        _FILES.update({wire.identity(e.path.read_bytes()): e.path for e in reading.entries(folder)})
    return loaded(path(name))


def loaded(maildir):
    source = mailboxes.at(str(maildir), Folders())
    return replay.Mailbox(*loading.load(source), loading.load_sent(source), learns_junk=True)


def file(filed):
    return _FILES[filed.message.identity]


def for_each(work, names=SEVEN):
    """`work(name)` for each mailbox, on every core."""
    for name in names:
        path(name)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(names, pool.map(work, names), strict=True))
