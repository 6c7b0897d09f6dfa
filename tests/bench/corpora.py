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
from mailsort.meaning import model
from mailsort.meaning.kept import Meanings
from tests.support import households
from tests.support.home import Home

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
HOUSEHOLDS = tuple(f"tuning/{path.name}" for path in sorted(households.ROOT.glob("tuning/*.tsv")))
FITTED = (*LARGE, "spamassassin", "lists-2023", "campaigns", *EIGHT, *HOUSEHOLDS)
SHARED = Path(os.environ.get("MAILSORT_SHARED") or Path(__file__).parents[3] / "shared")
SCRATCH = Path(tempfile.gettempdir()) / f"mailsort-corpora-{os.getuid()}"
_FILES = {}


def path(name, shelf="corpora"):
    if name in HOUSEHOLDS:
        return _written_out(name)
    if not (SCRATCH / name).is_dir():
        archive = SHARED / shelf / f"{name}.tar.xz"
        if not archive.exists():
            raise SystemExit(f"{archive} is missing. See docs/benchmarks.md.")
        SCRATCH.mkdir(0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=SCRATCH) as draft, tarfile.open(archive) as tar:
            tar.extractall(draft, filter="data")
            Path(draft, name).rename(SCRATCH / name)
    return SCRATCH / name


def _written_out(name):
    """A household as a Maildir, with a message a day. Its urgent mail is left out."""
    root = SCRATCH / name
    if not root.is_dir():
        root.mkdir(parents=True)
        box, letters = Home(root).box(), households.letters(households.ROOT / name)
        for age, letter in enumerate(reversed([one for one in letters if one.role != "urgent"])):
            box.put(letter.folder, letter.raw, days_ago=age)
    return next(root.glob("mail/*/*/Maildir"))


@cache
def mailbox(name):
    """spamassassin's owner has no spam filter, so Junk is learned in full."""
    for folder in reading.folders(path(name)).values():
        _FILES.update({wire.identity(e.path.read_bytes()): e.path for e in reading.entries(folder)})
    return loaded(path(name))


def loaded(maildir):
    source = mailboxes.at(str(maildir), Folders())
    meanings = Meanings(model.of(None).read)
    return replay.Mailbox(*loading.load(source)[:2], loading.load_sent(source), True, meanings)


def file(filed):
    return _FILES[filed.message.identity]


def for_each(work, names=SEVEN):
    """`work(name)` for each mailbox, on every core."""
    for name in names:
        path(name)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(names, pool.map(work, names), strict=True))
