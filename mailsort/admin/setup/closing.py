"""Print the end of `setup`: what is running now, what to do next, and how to uninstall."""

import shlex
import shutil
import sys
from pathlib import Path

from mailsort import locations
from mailsort.admin.setup import dialogue
from mailsort.admin.setup.config_file import ConfigFile
from mailsort.admin.setup.service import Manager
from mailsort.state import accounts, locks


def say(file: ConfigFile, address: str, is_on: bool, manager: Manager | None) -> None:
    _how_it_runs(file, is_on, manager)
    dialogue.say("", "To see what it has done:" if is_on else "To see what it would have done:")
    dialogue.say(_command(file, "tell", address, "recent"))
    if not is_on:
        dialogue.say("To end the trial and switch it on:", _command(file, "tell", address, "start"))
    if file.config().web:
        dialogue.say("For a link to your page, with its guesses:", _command(file, "page", address))
    _how_to_remove(file, manager)


def _how_it_runs(file: ConfigFile, is_on: bool, manager: Manager | None) -> None:
    mode = "Sorting is on" if is_on else "mailsort is on trial"
    if manager:
        dialogue.say("", f"{mode}. It runs in the background while you are logged in.")
        if manager.linger:
            dialogue.say("To keep it running after you log out:", f"  {manager.linger}")
    elif locks.is_held(accounts.daemon_lock(file.config())):
        dialogue.say("", f"{mode}. Restart your `mailsort serve`, so that it reads the settings.")
    else:
        dialogue.say("", f"{mode}. It has no service, so keep this running:")
        dialogue.say(_command(file, "serve"))


def _how_to_remove(file: ConfigFile, manager: Manager | None) -> None:
    own = [file.path.parent]
    if file.path != locations.own_config():
        own = [file.path, *filter(Path.exists, map(file.password_path, file.addresses()))]
    if (state := Path(file.config().state_dir)).parent not in own:
        own.append(state)
    dialogue.say("")
    if manager:
        dialogue.say("To remove it all, stop it:", f"  {manager.stop}", "and delete these:")
        own.append(manager.file)
    else:
        dialogue.say("To remove it all, stop it and delete these:")
    dialogue.say(*(f"  {path}" for path in own))


def _command(file: ConfigFile, *arguments: str) -> str:
    """As it must be typed in this shell."""
    beside_python = Path(sys.executable).with_name("mailsort")
    needs_path = not shutil.which("mailsort") and beside_python.exists()
    words = [str(beside_python) if needs_path else "mailsort", *arguments]
    if file.path != locations.config_for(arguments[0]).absolute():
        words += ["--config", str(file.path)]
    return f"  {shlex.join(words)}"
