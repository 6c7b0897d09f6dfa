"""Real mail end to end: farmer-d over LMTP, and exported scripts under Dovecot's sieve-test."""

import re
from collections import defaultdict
from contextlib import closing

from mailsort.mail import wire
from mailsort.mail.keyword import Searchable
from mailsort.state import filters
from tests.bench import corpora
from tests.bench.setting import file_into, first_and_rest, installation
from tests.bench.tables import percent, show
from tests.support import sieve
from tests.support.daemon import transact
from tests.support.home import wait_until
from tests.support.mail import ANA


def over_lmtp():
    first, rest = first_and_rest("farmer-d")
    with installation() as (home, daemon):
        ana = file_into(home.box(), first)
        daemon.start()
        wait_until(ana.user.filter_path.exists)
        with closing(daemon.client()) as client:
            assert all(
                transact(client, corpora.file(filed).read_bytes(), [ANA]) == [250] for filed in rest
            )
        stored = defaultdict(list)
        for name, entry in ana.files():
            if entry.box == "new":
                stored[wire.identity(entry.path.read_bytes())].append(name)
    places = [(stored[filed.message.identity].pop(), filed.folder.name) for filed in rest]
    moved = [place == truth for place, truth in places if place != "INBOX"]
    row = [
        len(rest),
        len(places),
        f"{len(moved)} ({percent(len(moved) / len(rest))}%)",
        f"{sum(moved)} ({percent(sum(moved) / len(moved))}%)",
    ]
    show(
        "The last fifth of farmer-d over LMTP", ["sent", "stored", "moved", "moved rightly"], [row]
    )


def exported():
    """Every fifth message is kept from the user, to show how a script does on new mail."""
    everything, rows = corpora.mailbox("five-folders").mail, []
    is_new = [number % 5 == 0 for number in range(len(everything))]
    with installation() as (home, _):
        ana = file_into(
            home.box(), [f for f, new in zip(everything, is_new, strict=True) if not new]
        )
        for kind in ("prototype", "linear", "rules"):
            if held := re.search(r"confirm \w{6}$", ana.tell(f"use {kind}"), re.M):
                ana.tell(held[0])
            done, filter_ = home.run("export-sieve", ANA), filters.load(ana.user)
            names = {folder.id: folder.name for folder in filter_.setup.folders}
            by_script = sieve.filed_by(
                done.stdout, [corpora.file(filed).read_bytes() for filed in everything]
            )
            agrees = [
                folder == names[filter_.profile.folder(Searchable(filed.message))]
                for folder, filed in zip(by_script, everything, strict=True)
            ]
            unseen = agrees[::5]
            reported = re.search(r"profile on ([\d.]+)%", done.stderr)[1]
            rows.append(
                [
                    kind,
                    percent(sum(agrees) / len(agrees)),
                    percent(sum(unseen) / len(unseen)),
                    reported,
                ]
            )
    show(
        "Exported scripts agree with their profile",
        ["profile", "all of five-folders", "the unseen fifth", "as export-sieve reports"],
        rows,
    )


def main():
    over_lmtp()
    exported()
