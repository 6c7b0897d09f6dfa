"""Create or edit the config file for `setup`, keeping the user's other settings and comments."""

import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from mailsort import config as settings
from mailsort import locations
from mailsort.admin.setup.signing_in import Login
from mailsort.config import Config, ImapAccount
from mailsort.errors import Problem
from mailsort.meaning import files as model_files
from mailsort.state import accounts, files

_HEADING = "Written by `mailsort setup`, which keeps your edits. See config.example.toml for more."
_SECRET_KEYS = ("password_file", "password_command", "token_command")


def _free_listener() -> str:
    """Someone else on this machine may have the usual port."""
    host, port = settings.host_and_port("listen", settings.USUAL_PAGE)
    with suppress(OSError), socket.create_server((host, port)):
        return settings.USUAL_PAGE
    with socket.create_server((host, 0)) as spare:
        return f"{host}:{spare.getsockname()[1]}"


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._config: Config | None = None
        self._document: Any = tomlkit.document()
        if path.exists():
            self._load()
        else:
            is_usual = path == locations.own_config()
            state = locations.own_state() if is_usual else path.with_name(f"{path.stem}-state")
            self._document.add(tomlkit.comment(_HEADING))
            self._document["state_dir"] = str(state)

    def _load(self) -> None:
        self._config = settings.load(self.path)
        if not self._config.account:
            raise Problem(f"{self.path} is a mail server's config. Name another with --config.")
        self._document = tomlkit.parse(self.path.read_text("utf-8-sig"))

    def config(self) -> Config:
        assert self._config
        return self._config

    def addresses(self) -> list[str]:
        return [accounts.plain(one.address) for one in self._config.account] if self._config else []

    def account(self, address: str) -> ImapAccount | None:
        addresses = self.addresses()
        return self.config().account[addresses.index(address)] if address in addresses else None

    def password_path(self, address: str) -> Path:
        return self.path.with_name(f"{address}.password")

    def drop_plus_addresses(self) -> bool:
        """Unless the user has set a delimiter. Returns whether that affects other accounts."""
        if "recipient_delimiter" in self._document:
            return False
        self._document["recipient_delimiter"] = ""
        return bool(self._config)

    def put(self, address: str, login: Login) -> None:
        """Add the account on trial, or bring it up to date."""
        server, secret, password_path = login.server, login.secret, self.password_path(address)
        values: dict[str, object] = {
            "server": server.url,
            "login": server.login,
            "relay": server.relay,
            "ca_file": login.ca_file,
        }
        has_new_password = not (secret.is_saved or secret.token_command)
        if not secret.is_saved:
            values |= dict.fromkeys(_SECRET_KEYS, "") | {"token_command": secret.token_command}
        if has_new_password:
            values["password_file"] = str(password_path)
        if self.account(address):
            entry = self._document["account"][self.addresses().index(address)]
            for key, value in values.items():
                if not value:
                    entry.pop(key, None)
                elif entry.get(key) != value:
                    entry[key] = value
        else:
            self._add(address, {key: value for key, value in values.items() if value})
        is_unnamed = not self._config or self._config.sorting.language_model is True
        if is_unnamed and (model := model_files.named_folder(None)):  # by this shell alone
            self._set_sorting("language_model", str(model))
        text = self._checked()
        files.make_folder(self.path.parent)
        if self.path == locations.own_config():
            self.path.parent.chmod(0o700)
        if has_new_password:
            files.write(password_path, [f"{secret.value}\n".encode()])
        self._write(text)

    def switch_on(self, address: str) -> None:
        """The other accounts stay as they are. The file may have been edited in the meantime."""
        self._load()
        sorting = self.config().sorting
        on_trial = [one for one in sorting.trial_users if accounts.plain(one) != address]
        if sorting.pilot_users or sorting.untouched:
            self._set_sorting("pilot_users", [*sorting.pilot_users, address])
        elif sorting.trial:
            on_trial += [one for one in self.addresses() if one not in (address, *on_trial)]
            self._set_sorting("trial", False)
        if on_trial != list(sorting.trial_users):
            self._set_sorting("trial_users", on_trial)
        self._write(self._checked())

    def _add(self, address: str, values: dict[str, object]) -> None:
        if not self._config:
            self._set_sorting("trial", True)
            self._document["web"] = {"listen": _free_listener()}
        elif not self._config.sorting.trial:
            self._set_sorting("trial_users", [*self._config.sorting.trial_users, address])
        self._document.setdefault("account", tomlkit.aot()).append({"address": address, **values})

    def _set_sorting(self, key: str, value: object) -> None:
        self._document.setdefault("sorting", tomlkit.table())[key] = value

    def _checked(self) -> str:
        text = tomlkit.dumps(self._document)
        settings.parse(text, self.path)
        return text

    def _write(self, text: str) -> None:
        files.write(self.path.resolve(), [text.encode()])
        self._load()
