"""Run the subcommands for one user: `learn`, `classify`, `tell`, `page` and `export-sieve`.

All of them run without the daemon, but the link that `page` prints needs it.
"""

import json
import os
import sys
import time
from argparse import Namespace
from functools import partial
from math import inf
from pathlib import Path

from mailsort import config as settings
from mailsort import limits, mailbox, sync
from mailsort.cli import progress
from mailsort.errors import Problem
from mailsort.export import export
from mailsort.feedback import page_links, queue, upkeep
from mailsort.feedback.replies import render
from mailsort.feedback.replies.page import count
from mailsort.mail.wire import one_line
from mailsort.mailbox import users
from mailsort.sorter import Sorter
from mailsort.state import accounts, attempts, filters, locks, running
from mailsort.verdict import IMPORTANCE, Verdict, importance, percent


def _user(options: Namespace) -> tuple[settings.Config, accounts.User]:
    config = settings.load(options.config)
    return config, users.by_login(config, options.user)


def learn(options: Namespace) -> None:
    config, user = _user(options)
    bar = partial(progress.shown, doing="Reading")
    with sync.synced(config, user, time.time(), afresh=True, progress=bar) as account:
        sync.read_old_mail(account, inf, bar)
        attempts.forget_all(user)
        upkeep.after_sync(account, wait=120)
        folders = len(account.ledger.folders.destinations())
        examples = sum(account.ledger.messages.example_counts().values())
    print(f"{user.address}: {count(examples, 'example')} in {count(folders, 'folder')}.")


def classify(options: Namespace) -> int:
    config, user = _user(options)
    sorter, failed = Sorter(config, filters.Cache()), False
    for name in options.files:
        try:
            is_piped = name == "-" or Path(name).is_fifo()
            if is_piped:
                with open(0 if name == "-" else name, "rb") as stream:
                    raw = stream.read(limits.READ_BYTES)
            else:
                raw = mailbox.message_in(name)
            verdict = sorter.classify(user, raw)
        except OSError as error:
            print(f"mailsort: {name}: {error.strerror or error}", file=sys.stderr)
            verdict, failed = Verdict("unsorted", "the file cannot be read"), True
        print(_as_json(name, verdict) if options.json else _as_text(name, verdict))
    return failed


def _as_json(name: str, verdict: Verdict) -> str:
    fields = {key: getattr(verdict, key) for key in ("action", "folder", "best", "confidence")}
    for key in ("reasons", "rest"):
        fields[key] = [{"term": one.term, "weight": one.weight} for one in getattr(verdict, key)]
    return json.dumps({"file": name, **fields, "explanation": verdict.explanation})


def _as_text(name: str, verdict: Verdict) -> str:
    action = {
        "file": "",
        "forward": f", forwarded to {verdict.forward_to}",
        "discard": ", discarded",
    }
    lines = [
        f"{one_line(name)}: {verdict.folder}{action[verdict.action]}",
        f"  {verdict.explanation} Confidence in {verdict.best}: {percent(verdict.confidence)}.",
    ]
    for reason in verdict.reasons:
        level = IMPORTANCE[importance(reason, verdict.reasons)]
        lines.append(f"  {reason.weight:+7.2f}  {level:9}  {reason.term}")
    lines += [f"  {total.weight:+7.2f}  {'in all':9}  {total.term}" for total in verdict.rest]
    return "\n".join(lines)


def tell(options: Namespace) -> int:
    text = os.fsencode(" ".join(options.text)).decode(errors="replace")  # whatever the locale
    written, user = _user(options)
    config = running.in_force(written)
    told = queue.tell(config, user, text, time.time())
    print(render.text(told.page), end="")
    if config != written:
        print(f"\nThe daemon has not loaded the change to {options.config}. Reload or restart it.")
    return told.has_refusal


def page(options: Namespace) -> None:
    config = running.in_force(settings.load(options.config))
    if not config.web:
        raise Problem(
            f'The page is off. Add [web] with listen = "{settings.USUAL_PAGE}" to {options.config},'
            " and restart the daemon."
        )
    found = [users.by_login(config, options.user)] if options.user else users.everyone(config)
    if len(found) != 1:
        raise Problem(f"There are {len(found)} users. Name one: mailsort page USER")
    with sync.synced(config, found[0], time.time()) as account:
        print(page_links.new(account).url)
    if not locks.is_held(accounts.daemon_lock(config)):
        print("The link needs the daemon, which is not running.", file=sys.stderr)


def export_sieve(options: Namespace) -> None:
    config, user = _user(options)
    with sync.synced(config, user, time.time()) as account:
        exported = export(account.ledger, account.mailbox, config, user)
    print(exported.script, end="")
    print(exported.agreement, file=sys.stderr)
