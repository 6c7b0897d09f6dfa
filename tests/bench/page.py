"""How long the page makes a person wait, in Chromium, on two large mailboxes."""

import time
from statistics import median

from mailsort.mail import wire
from tests.bench import corpora, scale
from tests.bench.setting import file_into, installation, timed
from tests.bench.tables import show
from tests.support import page
from tests.support.browser import chromium
from tests.support.home import wait_until

_UNFILED, _TRIES, _SETTLE_SECONDS = 300, 5, 6
_KEYWORDS = ("interview", "weather", "option pricing", "conference", "budget")
_TAP = """
const done = arguments[0], row = document.querySelector(".row:has([name=folder])");
const start = performance.now();
row.querySelector("[name=folder]").click();
const look = () => row.checkVisibility() ? requestAnimationFrame(look) : requestAnimationFrame(end);
const end = () => done([row.dataset.message, performance.now() - start]);
look();
"""


def kaminski(box):
    file_into(box, corpora.mailbox("kaminski-v").mail[:-_UNFILED])


def fifty_thousand(box):
    scale.varied(box, 50_000 - _UNFILED)


def waits(fill):
    """Seconds for each try, by what is waited for. The first visit to a screen counts."""
    with installation() as (home, daemon), chromium() as browser:
        fill(ana := home.box())
        for age, filed in enumerate(corpora.mailbox("kaminski-v").mail[-_UNFILED:]):
            raw = b"Message-ID: <unfiled%d>\n" % age + corpora.file(filed).read_bytes()
            ana.put("INBOX", raw, read=age % 2, days_ago=(_UNFILED - age) / 30)
        ana.learn()
        listen = page.start(daemon)
        visitor, link = page.Visitor(listen), page.link_for(ana)
        browser.driver.get(link)
        time.sleep(_SETTLE_SECONDS)  # the user reads, and presses the button
        browser.sign_in(link)
        visitor.sign_in(page.link_for(ana))
        opened = visitor.get("/").values("message")[-_TRIES:]
        paths = {
            "To file": [f"/?from={50 * number}" for number in range(_TRIES)],
            "a message": [f"/message/{identity}" for identity in opened],
            "Moved": ["/moved"] * _TRIES,
            "a search": [f"/moved?q={word.split()[0]}" for word in _KEYWORDS],
            "Folders": ["/folders"] * _TRIES,
            "a folder": [f"/folders/{2 + number}" for number in range(_TRIES)],
            "Profile": ["/profile"] * _TRIES,
            "its terms": [f"/profile/terms?kind={one}" for one in ("prototype", "linear") * 3],
            "Settings": ["/settings"] * _TRIES,
        }
        found = {name: [_answered(visitor.get, one) for one in paths[name]] for name in paths}
        found["a keyword's preview"] = [
            _answered(visitor.post, "/preview", act="add", folder=2, keyword=one)
            for one in _KEYWORDS
        ]
        gone, moved = zip(*(_tap(browser, ana) for _ in range(_TRIES)), strict=True)
        return found | {"a tap, until the row is gone": gone, "until the message has moved": moved}


def _answered(ask, *arguments, **fields):
    start = time.perf_counter()
    assert ask(*arguments, **fields).status == 200
    return time.perf_counter() - start


def _tap(browser, box):
    files = {wire.identity(path.read_bytes()): path for path in box.root.glob("[cn]??/*")}
    identity, milliseconds = browser.driver.execute_async_script(_TAP)
    moved = timed(wait_until, lambda: not files[identity].exists())
    time.sleep(2)  # the user reads the next row
    return milliseconds / 1000, milliseconds / 1000 + moved


def main():
    runs = [waits(kaminski), waits(fifty_thousand)]
    rows = [
        [name, *(f"{1000 * median(run[name]):.0f} ({1000 * max(run[name]):.0f})" for run in runs)]
        for name in runs[0]
    ]
    show("The page: ms, median (worst)", ["wait", "kaminski-v", "50,000 messages"], rows)
