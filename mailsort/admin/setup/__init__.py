"""`mailsort setup`: from an address to a running sorter, without root.

Nothing is written until the login works. An account is on trial until its owner switches it on,
so a run that is cut short moves no mail, and the next run goes on from there.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from mailsort import locations, mailbox
from mailsort.admin.setup import closing, dialogue, first_look, service, signing_in, typed
from mailsort.admin.setup.config_file import ConfigFile
from mailsort.config import Config, ImapAccount
from mailsort.errors import Problem
from mailsort.sync.scan import Progress


class Choices(NamedTuple):
    address: str | None
    server: str | None
    password_file: Path | None
    no_service: bool


def setup(
    path: Path, choices: Choices, provide_model: Callable[[Config], None], progress: Progress
) -> None:
    if os.geteuid() == 0 and path == locations.own_config() and locations.SYSTEM_CONFIG.exists():
        raise Problem(
            f"A config of root's own would hide {locations.SYSTEM_CONFIG} from root's commands."
            " Run `mailsort setup` as an ordinary user."
        )
    file = ConfigFile(path)
    address = _address(choices.address, file.addresses())
    account = _save_account(file, address, choices)
    config = file.config()
    # This also ends the wait that follows a refused password.
    for fault in mailbox.store(replace(config, account=(account,))).faults(os.geteuid()):
        dialogue.say(f"Note: {fault.what.rstrip('.')}. {fault.fix}")
    provide_model(config)
    is_on = first_look.show(config, address, progress)
    if not is_on and _wants_it_on():
        file.switch_on(address)
        is_on = True
    manager = None if choices.no_service else service.manager()
    if manager:
        manager.start(path)
    closing.say(file, address, is_on, manager)


def _address(given: str | None, known: list[str]) -> str:
    if given is not None:
        return typed.address(given)
    return dialogue.ask("Your mail address", typed.address, known[0] if known else "")


def _save_account(file: ConfigFile, address: str, choices: Choices) -> ImapAccount:
    known = file.account(address)
    login = signing_in.sign_in(address, known, choices.server, choices.password_file)
    if not known and not login.server.takes_plus and file.drop_plus_addresses():
        dialogue.say(
            "This provider may take no plus addresses, so your other accounts' addresses for"
            " commands change too. `status` shows them."
        )
    file.put(address, login)
    dialogue.say(f"Your settings are in {file.path}")
    account = file.account(address)
    assert account
    return account


def _wants_it_on() -> bool:
    dialogue.say("", "On trial, mailsort only notes what it would do, and moves nothing.")
    question = "Switch it on now, or try it first? (on/try)"
    return dialogue.ask(question, typed.is_on, "try", unattended="try")
