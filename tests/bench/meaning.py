"""Urgent mail, routine mail, and what the language model costs."""

import re
import subprocess
import sys
from itertools import chain
from statistics import median

from mailsort.sorter import Sorter
from mailsort.state import filters
from tests.bench import corpora, households, loop, setting
from tests.bench.tables import percent, show

# Of the shared household, whose choir is a list and counts for neither.
_PEOPLE = re.compile(rb"(?m)^From:.*(@(gmail|hotmail|outlook|telefonica|colep)|whitfield@)")
_PROCESSES = 5  # the daemon, with as many workers as it ever starts by default
_READ_SOME = """
import sys
import numpy
from mailsort.mail.message import Message
from mailsort.meaning import model
print(flush=True), input()
for number in range(50):
    model.of(None).read(Message("", f"Order {number}", opening="Thank you for it. " * 20))
print(flush=True), input()
"""


def of(part, whole):
    return f"{percent(part / whole, 0)}% ({part} of {whole})"


def sorting_row(name, counts):
    wrong = sum(
        number for key, number in counts.items() if key[1] == "wrong" and key[0] != "urgent"
    )
    first = of(counts["first", "right"], counts["first"]) if counts["first"] else ""
    filed = of(counts["routine", "right"], counts["routine"])
    return [name, of(counts["urgent", "right"], counts["urgent"]), filed, first, wrong]


def sorting():
    sets = {
        "held-out households": households.written("held-out"),
        "tuning households": households.written("tuning"),
        "household": [households.shared("household")],
        "services": households.services(),
        "modern": [households.shared("modern")],
    }
    rows = [sorting_row(name, households.fates(mailboxes)) for name, mailboxes in sets.items()]
    without = households.fates(sets["held-out households"], language_model=False)
    rows.append(sorting_row("held-out, with no language model", without))
    head = [
        "mailboxes",
        "urgent mail stays",
        "routine mail is filed",
        "a firm's first mail is filed",
    ]
    show("Urgent mail", [*head, "filed wrongly"], rows)
    return {row[0]: row for row in rows}


def suggesting():
    found = households.after_suggest(households.shared("household"))
    old = [(one.raw, goes) for one, goes in found if one.role == "old" and one.folder != "Choir"]
    firms = [goes != "INBOX" for raw, goes in old if not _PEOPLE.search(raw)]
    people = sum(goes != "INBOX" for raw, goes in old if _PEOPLE.search(raw))
    coming = chain(*map(households.after_suggest, households.services()))
    notices = [goes != "INBOX" for letter, goes in coming if letter.role == "routine"]
    return f"{of(sum(firms), len(firms))}; {of(sum(notices), len(notices))}; {people}"


def verdict_milliseconds():
    """Of those that ran the encoder, and of those that did not."""
    first, rest = setting.first_and_rest("farmer-d")
    with setting.installation() as (home, _):
        box = setting.file_into(home.box(), first).learn()
        sorter, times = Sorter(home.config, filters.Cache()), {True: [], False: []}
        for raw in (corpora.file(filed).read_bytes() for filed in rest):
            seconds = setting.timed(sorter.classify, box.user, raw)
            times[bool(sorter.classify(box.user, raw).meaning)].append(1000 * seconds)
    return median(times[True]), median(times[False])


def encoder_megabytes():
    """What several processes take more, together, once each has read some mail."""
    command, pipes = [sys.executable, "-c", _READ_SOME], subprocess.PIPE
    processes = [subprocess.Popen(command, stdin=pipes, stdout=pipes) for _ in range(_PROCESSES)]
    sizes = []
    for _ in range(2):
        for process in processes:
            process.stdout.readline()
        sizes.append([_memory(process.pid) for process in processes])
        for process in processes:
            process.stdin.write(b"\n")
            process.stdin.flush()
    for process in processes:
        process.communicate()
    before, after = sizes
    private = sum(new["RssAnon"] - old["RssAnon"] for old, new in zip(before, after, strict=True))
    return (private + after[0]["RssFile"] - before[0]["RssFile"]) / 1024


def _memory(pid):
    with open(f"/proc/{pid}/status") as status:
        return {line.split(":")[0]: int(line.split()[1]) for line in status if line[:3] == "Rss"}


def share_read(runs, names):
    verdicts = [one.verdict for name in names for one in runs[name]["mailsort", loop.DILIGENT]]
    return f"{percent(sum(bool(verdict.meaning) for verdict in verdicts) / len(verdicts), 0)}%"


def main():
    rows, runs = sorting(), loop.all_runs()
    eight, campaigns, large, lists = (
        loop.row(runs, names, "mailsort") for names in loop.GROUPS.values()
    )
    held_out, services = rows["held-out households"], rows["services"]
    with_encoder, without = verdict_milliseconds()
    table = [
        ["urgent mail that stays: held-out households", held_out[1], "95%"],
        ["the same: services; their routine mail filed", "; ".join(services[1:3]), "98%; 93%"],
        [
            "routine mail filed, and wrongly: household; held-out households",
            "; ".join(f"{row[2]}, {row[4]}" for row in (rows["household"], held_out)),
            "76%, 0",
        ],
        [
            "fewer of other senders' messages filed after one drag back, at worst",
            households.worst_loss_from_a_drag_back(households.shared("household")),
            "1",
        ],
        ["`suggest`: firms' mail; services' next notices; people's", suggesting(), "70%; 80%; 0"],
        ["the eight: drags saved; INBOX errors", "; ".join(eight[:2]), "48 / 42; 5"],
        ["campaigns: the same", "; ".join(campaigns[:2]), "54 / 47; 8"],
        ["the four large ones: drags saved; precision", "; ".join(large[::2]), "47 / 44; 88"],
        ["lists-2023: drags saved", lists[0], "94.4 / 93.1"],
        ["a verdict that runs the encoder", f"{with_encoder:.0f} ms", "30 ms"],
        ["one that does not", f"{without:.1f} ms", ""],
        [
            f"the encoder's memory, in {_PROCESSES} processes",
            f"{encoder_megabytes():.0f} MB",
            "250 MB",
        ],
        [
            "verdicts that ran the encoder: the eight; campaigns; the large ones; lists-2023",
            "; ".join(share_read(runs, names) for names in loop.GROUPS.values()),
            "",
        ],
    ]
    show("Targets", ["figure", "measured", "target"], table)
