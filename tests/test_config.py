import re
from pathlib import Path

import pytest

from mailsort import config
from mailsort.errors import Problem
from mailsort.mailbox import users
from mailsort.mailbox.protocol import UnknownUser

LEAST = 'state_dir = "/s"\nmaildir = "/m/{user}"\n'
SERVER = 'server = "imaps://imap.example.net"\npassword_file = "/p"\n'
ACCOUNT = f'state_dir = "/s"\n[[account]]\naddress = "ana@example.net"\n{SERVER}'
IMAP = f'state_dir = "/s"\n[imap]\nmaster_user = "mailsort"\n{SERVER}'
EXAMPLE = Path(__file__).parents[1] / "config.example.toml"


def test_the_example_shows_every_setting_with_its_true_default():
    text = EXAMPLE.read_text()
    plain = config.load(EXAMPLE)
    usual, *others = re.sub(r"(?m)^#(?=\w+ = |\[)", "", text).split("# In place of maildir")
    full = config.parse(usual, EXAMPLE)
    imap, account = (config.parse(f'state_dir = "/s"\n#{other}', EXAMPLE) for other in others)
    assert imap.imap.users and account.account
    assert (full.sorting, full.learning, full.forward) == (
        plain.sorting,
        plain.learning,
        plain.forward,
    )
    for key in config._keys(config.Config):
        assert re.search(rf"(?m)^#?\[*{key.rpartition('.')[2]}\b", text), key


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.2.0-imap", "0.2.0-account"])
def test_every_setting_of_an_earlier_release_is_accepted(release):
    """The changelog says to delete `stamp`."""
    path = Path(__file__).parent / "fixtures" / f"config-{release}.toml"
    assert config.parse(path.read_text().replace("stamp = true", ""), path).state_dir


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('state_dir = "/s"', "maildir is missing"),
        (LEAST + ACCOUNT.partition("\n")[2], "Keep one"),
        (ACCOUNT + ACCOUNT.partition("\n")[2], "more than one"),
        (ACCOUNT.replace("[[account]]", "[account]"), "double brackets"),
        (ACCOUNT.replace("imaps://", ""), "Write it like"),
        (ACCOUNT.replace("imaps://", "imaps://ana:secret@"), "Leave only the host"),
        (ACCOUNT.replace("password_file", "password"), "Use password_file or"),
        (ACCOUNT.replace("password_file", "pasword_file"), "Did you mean account.password_file"),
        (ACCOUNT.replace("/p", "~/p"), "full path"),
        (ACCOUNT + 'token_command = "t"', "needs one of"),
        (ACCOUNT.replace("ana@", "../ana@"), "plain address"),
        (IMAP + 'users = ["ana"]', "Add domains"),
        (LEAST + '[forward]\nlogin = "ana"', "needs one of"),
        (LEAST + "[sorting]\ntreshold = 0.9", "Did you mean sorting.threshold"),
        (LEAST + "[sorting]\nthreshold = 90", "sorting.threshold"),
        (LEAST + '[lmtp]\nlisten = "2424"', "127.0.0.1:2424"),
        (LEAST + '[lmtp]\nlisten = "0.0.0.0:2424"', "other hosts"),
        (LEAST + '[milter]\nlisten = "mx.example.org:2424"', "other hosts"),
        (LEAST + "feedback_address = “a@b”", "straight quotes"),
        (LEAST.replace("{user}", "%d/%n"), "placeholder"),
        (LEAST.replace("{user}", "{local}"), "domains"),
    ],
)
def test_a_bad_config_names_the_file_the_key_and_the_fix(tmp_path, text, advice):
    (path := tmp_path / "c.toml").write_text(text)
    with pytest.raises(Problem, match=f"{path}.*{advice}"):
        config.load(path)


def test_a_config_saved_on_windows_is_the_same(tmp_path):
    (path := tmp_path / "c.toml").write_bytes(
        b"\xef\xbb\xbf" + LEAST.replace("\n", "\r\n").encode()
    )
    assert config.load(path) == config.parse(LEAST, path)


def test_tags_and_letter_case_resolve_to_the_user(home):
    ana = home.box()
    assert users.find(home.config, "<Ana+Shop@EXAMPLE.org>") == ana.user


@pytest.mark.parametrize(
    "address",
    [
        "../example.org/ana@example.org",
        "ana@example.org/.",
        "..@example.org",
        "a\0@b",
        "ana",
        "*@*",
        "x" * 300 + "@b",
    ],
)
def test_no_address_reaches_outside_its_place(home, address):
    home.box()
    with pytest.raises(UnknownUser):
        users.find(home.config, address)
