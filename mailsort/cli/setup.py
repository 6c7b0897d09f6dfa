"""Run `mailsort setup`. The work is done in admin/setup/."""

import sys
from argparse import Namespace
from functools import partial

from mailsort.admin.setup import Choices, setup
from mailsort.admin.setup.dialogue import NoAnswer
from mailsort.cli import language_model, progress
from mailsort.config import Config
from mailsort.meaning import files

_INTERRUPTED = 130  # as a shell reports SIGINT


def run(options: Namespace) -> int:
    choices = Choices(options.address, options.server, options.password_file, options.no_service)
    bar = partial(progress.shown, doing="Reading")
    try:
        setup(options.config.absolute(), choices, _provide_model, bar)
    except (KeyboardInterrupt, NoAnswer) as stop:
        print("\nStopped. Run `mailsort setup` again to go on.", file=sys.stderr)
        return 1 if isinstance(stop, NoAnswer) else _INTERRUPTED
    return 0


def _provide_model(config: Config) -> None:
    """The copy that the demo has fetched will do."""
    if not files.is_there(files.folder(config)) and not language_model.provide(config):
        print("Until the language model is there, most mail stays in INBOX.", file=sys.stderr)
