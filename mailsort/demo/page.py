"""`mailsort demo --page`: the page, on an invented household's mailbox."""

import random
import signal
import time
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from importlib import resources

import msgspec

from mailsort import sync
from mailsort.demo import invented, scratch
from mailsort.feedback import page_links

_DAY = 86400


class _Sender(msgspec.Struct, forbid_unknown_fields=True):
    address: str
    folder: str = "INBOX"
    footer: str = ""
    is_bulk: bool = False
    filed: list[str] = []
    waiting: list[str] = []
    new: list[str] = []


def show(has_model: bool) -> None:
    text = resources.files("mailsort.demo").joinpath("household.toml").read_bytes()
    senders = msgspec.toml.decode(text, type=dict[str, list[_Sender]])["sender"]
    rng, now = random.Random(1), time.time()
    for ending in (signal.SIGTERM, signal.SIGHUP):  # these clear up too
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt), scratch.installed(has_model, has_page=True) as site:
        print(f"mailsort is learning an invented mailbox, {invented.USER}.", flush=True)
        for sender in senders:
            for raw, when in _written(sender, sender.filed, now - 100 * _DAY, now - 8 * _DAY, rng):
                site.put(sender.folder, raw, when)
            for raw, when in _written(sender, sender.waiting, now - 3 * _DAY, now, rng):
                site.put("INBOX", raw, when, is_read=when < now - _DAY)
        with site.daemon() as daemon:
            for sender in senders:
                for raw, _ in _written(sender, sender.new, now, now, rng):
                    site.deliver(raw)
            site.wait(lambda: "the page is at" in site.log.read_text())
            with sync.synced(site.config, site.user, time.time()) as account:
                url = page_links.new(account).url
            print(f"Open this, and press Ctrl-C here when you are done:\n\n  {url}\n", flush=True)
            webbrowser.open(url)
            daemon.wait()
    print("\nThe mailbox is deleted. For your own mail: mailsort setup")


def _written(
    sender: _Sender, texts: list[str], start: float, end: float, rng: random.Random
) -> Iterator[tuple[bytes, float]]:
    """Each message with its time. They are spread from `start` to `end`, in their order."""
    for number, text in enumerate(texts):
        when = start + (end - start) * (number + rng.random()) / len(texts)
        subject, _, body = text.partition(" | ")
        body = f"{body}\n\n{sender.footer}".strip()
        yield invented.written(sender.address, subject, body, when, is_bulk=sender.is_bulk), when
