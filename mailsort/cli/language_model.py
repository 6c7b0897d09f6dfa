"""Download the language model, for `fetch-model` and for the other commands that need it."""

import sys
from argparse import Namespace
from pathlib import Path

from mailsort import config as settings
from mailsort.cli import progress
from mailsort.config import Config
from mailsort.errors import NoLanguageModel, Problem
from mailsort.meaning import fetching, files


def fetch_model(options: Namespace) -> None:
    """It needs no config."""
    config = settings.load(options.config) if options.config.exists() else None
    if not files.is_wanted(config):
        raise Problem(f"{options.config} has language_model = false. Remove that line first.")
    place = files.named_folder(config) or files.own_folder(config)
    is_new = _fetch(place, config)
    print(f"The language model is {'now' if is_new else 'already'} in {place}.")


def provide(config: Config | None) -> bool:
    """Fetch mailsort's own copy if it is needed. Returns whether the model can be used."""
    if not files.is_wanted(config):
        return True
    named = files.named_folder(config)
    try:
        if named:
            files.check(named)
        else:
            _fetch(files.own_folder(config), config)
    except NoLanguageModel as error:
        print(f"mailsort: {named}: {error}. Run `mailsort fetch-model`.", file=sys.stderr)
    except (Problem, OSError) as problem:
        print(f"mailsort: {problem}", file=sys.stderr)
    else:
        return True
    return False


def _fetch(place: Path, config: Config | None) -> bool:
    if config and place == files.own_folder(config):
        Path(config.state_dir).mkdir(0o700, parents=True, exist_ok=True)
    if not files.is_there(place):
        size = sum(file.size for file in files.FILES) / 1e6
        print(f"Fetching the language model, {size:.0f} MB, into {place}.", file=sys.stderr)
    return fetching.fetch(place, progress.shown)
