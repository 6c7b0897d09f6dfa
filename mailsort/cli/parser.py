"""The commands and their options. `run` names the module and function of each."""

import argparse
import os
from pathlib import Path

from mailsort import __version__

_DEFAULT_CONFIG = "/etc/mailsort/config.toml"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "mailsort", description="Sorts mail into each user's own folders."
    )
    top.add_argument("--version", action="version", version=f"mailsort {__version__}")
    default = Path(os.environ.get("MAILSORT_CONFIG") or _DEFAULT_CONFIG)
    where = f"default: $MAILSORT_CONFIG, or {_DEFAULT_CONFIG}"
    top.add_argument("--config", type=Path, default=default, metavar="FILE", help=where)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, run: str, text: str, user: bool = False) -> argparse.ArgumentParser:
        one = commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
        one.set_defaults(run=run)
        one.add_argument(
            "--config", type=Path, default=argparse.SUPPRESS, metavar="FILE", help=where
        )
        if user:
            one.add_argument("user", metavar="USER", help="a mail address")
        return one

    command("demo", "server:demo", "show the whole loop on a throwaway mailbox")
    init = command("init", "server:init", "write the config, and print how to wire the servers")
    _init_options(init)
    doctor = command("doctor", "server:doctor", "check a live set-up")
    for one in (init, doctor):
        one.add_argument("--postfix", type=Path, metavar="FOLDER", help="Postfix's config folder")
        one.add_argument("--dovecot", type=Path, metavar="FILE", help="Dovecot's config file")
    command("serve", "server:serve", "run the daemon: the configured hooks, and the watcher")

    command("learn", "mailbox:learn", "bring a user's ledger and model up to date now", user=True)
    one = command("classify", "mailbox:classify", "decide and explain; change nothing", user=True)
    one.add_argument("files", nargs="+", metavar="FILE", help="a message, or - for standard input")
    one.add_argument("--json", action="store_true", help="print a line of JSON for each file")
    one = command(
        "deliver", "deliver:deliver", "sort and store the message on standard input", user=True
    )
    one.add_argument("-f", "--sender", help="the envelope sender; empty for a bounce")
    one = command("tell", "mailbox:tell", "run commands as if the user had mailed them", user=True)
    one.add_argument("text", nargs="+", metavar="TEXT", help='commands, one a line; try "help"')
    command(
        "export-sieve",
        "mailbox:export_sieve",
        "print a user's profile as a Sieve script",
        user=True,
    )

    one = command("evaluate", "evaluate:evaluate", "replay a mailbox, and never write to it")
    one.add_argument("maildir", type=Path, metavar="MAILDIR")
    one.add_argument("--json", action="store_true", help="print the figures as fractions")
    one.add_argument("--html", type=Path, metavar="FILE", help="also write a report with plots")
    one.add_argument(
        "--threshold", type=float, help="the confidence that moves mail, from 0.5 to 1"
    )
    one.add_argument("--newest", type=int, metavar="N", help="replay only the newest N messages")

    one = command("backup", "data:backup", "copy users' ledgers into a folder")
    one.add_argument("folder", type=Path, metavar="FOLDER")
    restore = command("restore", "data:restore", "put ledgers back from a backup")
    restore.add_argument(
        "--from",
        dest="source",
        type=Path,
        required=True,
        metavar="BACKUP",
        help="its folder, or one file",
    )
    for each in (one, restore, command("verify", "data:verify", "check users' ledgers for damage")):
        each.add_argument("users", nargs="*", default=[], metavar="USER", help="default: everyone")
    command(
        "erase", "data:erase", "delete all that mailsort keeps for a user, but no mail", user=True
    )
    return top


def _init_options(init: argparse.ArgumentParser) -> None:
    init.add_argument(
        "--hook",
        choices=("milter", "milter-socket", "milter-header-only", "lmtp"),
        default="milter",
        help="how mail gets to mailsort (default: milter); see docs/setup.md",
    )
    init.add_argument(
        "--maildir", metavar="PATTERN", help="like /var/vmail/{domain}/{local}/Maildir"
    )
    init.add_argument("--domain", help="of the address for commands")
    init.add_argument("--state-dir", default="/var/lib/mailsort", metavar="FOLDER")
    init.add_argument(
        "--owner", metavar="USER[:GROUP]", help="the mail user, who owns the Maildirs"
    )
    init.add_argument(
        "--dovecot-version", choices=("2.3", "2.4"), help="for a Dovecot on another host"
    )
    init.add_argument(
        "--no-service",
        action="store_true",
        help="print the same script, without systemd and without reloading the servers",
    )
