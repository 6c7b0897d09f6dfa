"""The commands, as whole processes."""

import json
import os
import pty
import re
import shutil
import stat
import subprocess

import pytest

from tests.support import mail, page
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*")}


def test_the_demo_shows_a_drag_a_suggestion_an_urgent_mail_and_a_correction(home):
    home.path.unlink()
    done = home.run("demo")
    letters = [line for line in done.stdout.splitlines() if "Garden Letter" in line]
    assert [line.rpartition("-> ")[2] for line in letters] == ["INBOX", "Garden"]
    assert done.returncode == 0 and "-> Work/Project" in done.stdout
    went = re.findall(r'"(?:\d+% )?(\w+).*@(?:fellside|alderbank).example -> (.*)', done.stdout)
    assert "Promotions (15)" in done.stdout and went == [
        ("off", "Promotions"),
        ("Your", "INBOX"),
        ("Statement", "Alder Bank"),
        ("Statement", "INBOX"),
        ("Card", "Alder Bank"),
    ]


def test_the_demo_opens_the_page_and_clears_up_after_itself(home, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    settings = os.environ | {"BROWSER": "true", "TMPDIR": str(scratch)}
    command = home.command("demo", "--page")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as demo:
        try:
            link = page.link_in(next(line for line in demo.stdout if "/sign-in/" in line))
            visitor = page.Visitor(link.split("/")[2]).sign_in(link)
            assert "Looks like Bills" in visitor.get("/").text
            wait_until(lambda: "Filed in Travel" in visitor.get("/moved").text)
        finally:
            demo.terminate()
            demo.communicate()
    assert (demo.returncode, list(scratch.iterdir())) == (0, [])


def test_learn_shows_progress_on_a_terminal(home):
    home.box().fill()
    ours, theirs = pty.openpty()
    command, terminal = home.command("learn", ANA), os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=terminal)
    assert b"48 examples in 4 folders" in done.stdout and b"Reading" in os.read(ours, 10_000)


def test_classify_explains_and_changes_nothing(ana, home, tmp_path_factory):
    files = [tmp_path_factory.mktemp("in") / name for name in ("invoice", "stranger")]
    for path in files:
        path.write_bytes(mail.of_kind(path.name))
    (home.root / "state/language-model.checked").unlink(missing_ok=True)
    before = snapshot(home.root)
    first, second = map(json.loads, home.run("classify", ANA, *files, "--json").stdout.splitlines())
    assert (first["file"], first["action"], first["folder"], first["best"]) == (
        str(files[0]),
        "file",
        "Invoices",
        "Invoices",
    )
    assert len(first["reasons"]) == 5 and set(first["reasons"][0]) == {"term", "weight"}
    assert second["folder"] == "INBOX" and second["confidence"] <= 0.5
    done = home.run("classify", ANA, "-", "missing", input=files[0].read_bytes())
    assert "-: Invoices" in done.stdout and "very high" in done.stdout
    assert done.returncode == 1 and "missing: No such file" in done.stderr
    assert snapshot(home.root) == before


def test_deliver_stores_without_the_learning_libraries(ana, home):
    raw = mail.of_kind("invoice")
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = home.run(
        "deliver", "Ana+x@example.org", input=b"From kim Thu Dec 31\n" + raw, env=traced
    )
    assert done.returncode == 0 and ana.where(raw) == ["Invoices"]
    assert "numpy" in done.stderr and "scipy" not in done.stderr
    assert ana.file(raw).read_bytes().endswith(b"X-Mailsort-Folder: Invoices\n" + raw)


@pytest.mark.parametrize(
    ("module", "status", "where"), [("numpy", 0, ["INBOX"]), ("msgspec", 75, [])]
)
def test_deliver_never_bounces_on_a_broken_installation(ana, home, module, status, where):
    (home.root / f"{module}.py").write_text("raise ImportError('broken')")
    raw = mail.of_kind("invoice")
    done = home.run("deliver", ANA, input=raw, env=os.environ | {"PYTHONPATH": str(home.root)})
    assert (done.returncode, ana.where(raw)) == (status, where)


def test_deliver_tells_an_unknown_user_from_a_temporary_failure(ana, home):
    raw = mail.of_kind("personal")
    assert home.run("deliver", BOB, input=raw).returncode == 67
    assert home.run("deliver", "--wrong", input=raw).returncode == 75
    shutil.rmtree(ana.root / "tmp")
    (ana.root / "tmp").touch()
    assert home.run("deliver", ANA, input=raw).returncode == 75
    shutil.rmtree(home.root / "mail")
    assert home.run("deliver", ANA, input=raw).returncode == 75
    home.path.write_text("nonsense")
    assert home.run("deliver", ANA, input=raw).returncode == 75


def test_tell_exits_with_an_error_only_when_it_refuses(ana, home):
    assert home.run("tell", ANA, "add", "Invoices:", "bill").returncode == 0
    done = home.run("tell", ANA, "add Nowhere: bill")
    assert done.returncode == 1 and "no folder" in done.stdout


def test_evaluate_needs_no_config_and_never_writes(home, tmp_path_factory):
    ana = home.box().fill(filed={"invoice": "<b>Bills", "travel": "Travel", "personal": "INBOX"})
    home.path.unlink()
    before, report = snapshot(home.root), tmp_path_factory.mktemp("out") / "report.html"
    figures = json.loads(home.run("evaluate", ana.root, "--json", "--html", report).stdout)
    assert figures["accuracy"] == pytest.approx(32 / 36)  # the first drags come on the second day
    assert figures["saved"] == pytest.approx(figures["coverage"])
    assert 0.5 < figures["coverage"] < 1 and (figures["precision"], figures["inbox_errors"]) == (
        1,
        0,
    )
    assert figures["folders"]["Travel"]["messages"] == 12
    assert "&lt;b&gt;Bills" in report.read_text() and "<b>Bills" not in report.read_text()
    assert "INBOX errors" in home.run("evaluate", ana.root).stdout
    assert "holds no mail" in home.run("evaluate", report.parent).stderr
    assert snapshot(home.root) == before


def test_state_is_readable_by_the_mail_user_alone(home):
    home.box().fill()
    for command in (("learn", ANA), ("deliver", ANA), ("backup", home.root / "state" / "copy")):
        assert home.run(*command, input=mail.of_kind("invoice"), umask=0).returncode == 0
    paths = [home.root / "state", *(home.root / "state").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}
