"""The commands and their options. `run` names the module and function of each."""

import argparse
from pathlib import Path

from mailsort import __version__, locations

_CONFIG_HELP = f"default: $MAILSORT_CONFIG, your own from `setup`, or {locations.SYSTEM_CONFIG}"


class _Commands:
    def __init__(self, top: argparse.ArgumentParser) -> None:
        self._parsers = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(self, name: str, run: str, text: str) -> argparse.ArgumentParser:
        sentence = f"{text[0].upper()}{text[1:]}."
        command = self._parsers.add_parser(name, help=text, description=sentence)
        command.set_defaults(run=run)
        # Without a default, so that a --config before the command's name still holds.
        command.add_argument(
            "--config", type=Path, default=argparse.SUPPRESS, metavar="FILE", help=_CONFIG_HELP
        )
        return command

    def add_for_user(self, name: str, run: str, text: str) -> argparse.ArgumentParser:
        command = self.add(name, run, text)
        command.add_argument("user", metavar="USER", help="a mail address")
        return command


def parse(arguments: list[str]) -> argparse.Namespace:
    options = parser().parse_args(arguments)
    options.config = options.config or locations.config_for(options.command)
    return options


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "mailsort", description="Sorts mail into each user's own folders."
    )
    top.add_argument("--version", action="version", version=f"mailsort {__version__}")
    top.add_argument("--config", type=Path, metavar="FILE", help=_CONFIG_HELP)
    commands = _Commands(top)
    _setup_command(commands)
    _server_commands(commands)
    _mailbox_commands(commands)
    _evaluate_command(commands)
    _data_commands(commands)
    return top


def _setup_command(commands: _Commands) -> None:
    one = commands.add("setup", "setup:run", "sort your own account; asks for what is left out")
    one.add_argument("address", nargs="?", metavar="ADDRESS", help="your mail address")
    one.add_argument("--server", metavar="URL", help="like imaps://HOST, or imaps://LOGIN@HOST")
    one.add_argument(
        "--password-file", type=Path, metavar="FILE", help="has the password on its first line"
    )
    one.add_argument("--no-service", action="store_true", help="you run `mailsort serve` yourself")


def _server_commands(commands: _Commands) -> None:
    demo = commands.add("demo", "server:demo", "show the whole loop on a throwaway mailbox")
    demo.add_argument("--page", action="store_true", help="open the page on one instead")
    init = commands.add(
        "init", "server:init", "write the config, and print how to wire the servers"
    )
    _init_options(init)
    doctor = commands.add("doctor", "server:doctor", "check a live set-up")
    for one in (init, doctor):
        one.add_argument("--postfix", type=Path, metavar="FOLDER", help="Postfix's config folder")
        one.add_argument("--dovecot", type=Path, metavar="FILE", help="Dovecot's config file")
    commands.add("fetch-model", "language_model:fetch_model", "get the language model now")
    report = commands.add("report", "report:report", "show how sorting goes, a row for each user")
    report.add_argument("users", nargs="*", default=[], metavar="USER", help="default: everyone")
    report.add_argument("--days", type=int, default=30, metavar="N", help="default: 30")
    report.add_argument("--json", action="store_true", help="print a list of objects")
    report.add_argument("--forwards", action="store_true", help="list the forwards instead")
    commands.add("serve", "server:serve", "run the daemon, which sorts new mail and learns")


def _mailbox_commands(commands: _Commands) -> None:
    add = commands.add_for_user
    add("learn", "mailbox:learn", "learn from a user's mailbox now")

    classify = add("classify", "mailbox:classify", "decide and explain; change nothing")
    classify.add_argument(
        "files", nargs="+", metavar="FILE", help="a message, or - for standard input"
    )
    classify.add_argument("--json", action="store_true", help="print a line of JSON for each file")

    deliver = add("deliver", "deliver:deliver", "sort and store the message on standard input")
    deliver.add_argument("-f", "--sender", help="the envelope sender; empty for a bounce")

    tell = add("tell", "mailbox:tell", "run commands as if the user had mailed them")
    tell.add_argument("text", nargs="+", metavar="TEXT", help='commands, one a line; try "help"')

    page = commands.add("page", "mailbox:page", "print a link that signs a user in to the page")
    page.add_argument("user", nargs="?", metavar="USER", help="needed if there are several")

    add("export-sieve", "mailbox:export_sieve", "print a user's profile as a Sieve script")


def _evaluate_command(commands: _Commands) -> None:
    one = commands.add("evaluate", "evaluate:evaluate", "replay a mailbox, and never write to it")
    one.add_argument("mailbox", metavar="MAILBOX", help="a Maildir, or imaps://LOGIN@HOST")
    one.add_argument("--json", action="store_true", help="print the figures as fractions")
    one.add_argument("--html", type=Path, metavar="FILE", help="also write a report with plots")
    one.add_argument(
        "--threshold", type=float, help="the confidence that moves mail, from 0.5 to 1"
    )
    one.add_argument(
        "--newest", type=int, metavar="N", help="replay the newest N messages, not 5000"
    )
    one.add_argument("--full", action="store_true", help="sample nothing; this may take long")
    one.add_argument("--junk", action="store_true", help="as for a user with no spam filter")
    one.add_argument("--casual", action="store_true", help="as for one who makes 70%% of the drags")


def _data_commands(commands: _Commands) -> None:
    backup = commands.add(
        "backup", "data:backup", "copy what was learned for each user into a folder"
    )
    backup.add_argument("folder", type=Path, metavar="FOLDER")
    restore = commands.add("restore", "data:restore", "put users' data back from a backup")
    restore.add_argument(
        "--from",
        dest="source",
        type=Path,
        required=True,
        metavar="BACKUP",
        help="its folder, or one file",
    )
    verify = commands.add("verify", "data:verify", "check users' data for damage")
    for one in (backup, restore, verify):
        one.add_argument("users", nargs="*", default=[], metavar="USER", help="default: everyone")
    rename = commands.add("rename", "data:rename", "hand a user's state to their new address")
    rename.add_argument("old", metavar="OLD")
    rename.add_argument("new", metavar="NEW")
    commands.add_for_user(
        "erase", "data:erase", "delete all that mailsort keeps for a user, but no mail"
    )


def _init_options(init: argparse.ArgumentParser) -> None:
    init.add_argument(
        "--hook",
        choices=("milter", "milter-socket", "milter-header-only", "lmtp"),
        default="milter",
        help="how mail gets to mailsort (default: milter); see docs/setup.md",
    )
    storage = init.add_mutually_exclusive_group()
    storage.add_argument(
        "--maildir", metavar="PATTERN", help="like /var/vmail/{domain}/{local}/Maildir"
    )
    storage.add_argument(
        "--imap", action="store_true", help="read mail over IMAP, even if it is in plain Maildirs"
    )
    init.add_argument("--page", metavar="URL", help="serve the page, behind a proxy at this URL")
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
