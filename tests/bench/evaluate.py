"""How long `evaluate` takes, and how far its shortcuts take it from the full replay."""

import json
import time

from tests.bench import corpora, scale
from tests.bench.setting import installation
from tests.bench.tables import percent, show

_FIGURES = ("saved", "accuracy", "coverage", "precision")


def row(home, name, maildir, *options):
    start = time.perf_counter()
    found = json.loads(home.run("evaluate", maildir, "--json", *options, check=True).stdout)
    seconds = f"{time.perf_counter() - start:.0f} s"
    return [" ".join([name, *options]), seconds, *(percent(found[key]) for key in _FIGURES)]


def main():
    with installation() as (home, _):
        rows = [
            row(home, name, corpora.path(name), *options)
            for name in ("kaminski-v", "beck-s")
            for options in ((), ("--full",))
        ]
        scale.varied(ana := home.box(), 50_000, "farmer-d")
        rows.append(row(home, "50,000 messages", ana.root))
    show("`evaluate`", ["mailbox", "time", "drags saved", *_FIGURES[1:]], rows)
