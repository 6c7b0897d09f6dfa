"""`mailsort serve` and its LMTP hook."""

import os
import shutil
import signal
import socket
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from mailsort import limits
from mailsort.config import host_and_port
from mailsort.state import filters
from tests.support import mail
from tests.support.daemon import Daemon, free_port, transact
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB


@pytest.mark.parametrize("hook", [{}, {"protocol": "smtp"}, "unix"])
def test_each_recipient_gets_their_own_verdict_and_strangers_are_refused(
    ana, daemon, hook, tmp_path_factory
):
    bob = ana.home.box(BOB)
    daemon.start(
        lmtp={"listen": f"unix:{tmp_path_factory.mktemp('s')}/s"} if hook == "unix" else hook
    )
    raw = mail.of_kind("invoice")
    to = ("ANA+tag@example.org", "nobody@example.org", BOB, "relay@remote.example", ANA)
    assert daemon.send(raw, *to) == [250, 550, 250, 550, 250]
    assert (ana.where(raw), bob.where(raw)) == (["Invoices"], ["INBOX"])
    assert daemon.log.count(" action=") == 2 and mail.parsed(raw)["Subject"] not in daemon.log


def test_what_aiosmtpd_would_bounce_is_stored_byte_for_byte(ana, daemon):
    joerg = ana.home.box("jörg@example.org")
    endings = [
        b"x" * 700_000 + b"\r\n",
        b"bare\n" * 1000 + b"\r\n",
        b".\r\n..\r\nend.\r\n" * 30_000,
        b"\xff\0\r\n",
    ]
    with closing(daemon.start().client()) as client:
        for sender, ending in zip(
            ("<>", '<"odd one"@x>', "<a..b@x_y>", "<ü@x>"), endings, strict=True
        ):
            raw = mail.crlf(mail.of_kind("invoice")) + ending
            client.send(
                f"MAIL FROM:{sender} SMTPUTF8 RET=HDRS\r\nRCPT TO:<{joerg.address}>\r\n".encode()
            )
            assert [client.getreply()[0], client.getreply()[0], client.data(raw)[0]] == [250] * 3
            stored = joerg.file(raw).read_bytes()
            assert stored.endswith(raw) and stored.startswith(f"Return-Path: {sender}\r\n".encode())


def test_a_failure_to_store_is_temporary_and_only_for_that_user(ana, daemon):
    bob = ana.home.box(BOB)
    shutil.rmtree(bob.root / "tmp")
    (bob.root / "tmp").touch()
    daemon.start(lmtp={"max_megabytes": 1})
    assert daemon.send(mail.of_kind("invoice"), BOB, ANA) == [451, 250]
    assert daemon.send(mail.written("big", "x\n" * 600_000), ANA) == [452]


def test_a_missing_mail_root_defers_mail_and_erases_nothing(ana, daemon):
    root = ana.home.root / "mail"
    daemon.start(learning={"poll_seconds": 0.1})
    root.rename(root.with_name("away"))
    assert daemon.send(mail.of_kind("invoice")) == [451]
    wait_until(lambda: "What was learned is kept" in daemon.log)
    root.mkdir()  # as a bare mount point
    (root / ".bashrc").touch()
    assert daemon.send(mail.of_kind("invoice")) == [451]
    ana.folder("INBOX")  # as Dovecot would make it
    ana.learn()
    shutil.rmtree(root)
    root.with_name("away").rename(root)
    wait_until(lambda: ana.verdict(mail.of_kind("invoice")).folder == "Invoices")
    ana.drag(ana.held_in("Invoices")[0], "Travel")
    wait_until(lambda: filters.load(ana.user).model.dragged.sum() == 1)


@pytest.mark.parametrize("learning", [{"poll_seconds": 600}, {"watch": False, "poll_seconds": 0.2}])
def test_drags_are_learned_by_watching_or_by_polling(ana, daemon, learning):
    ana.drag(ana.held_in("Invoices")[0], "Travel")  # while it is down
    daemon.start(learning=learning)
    wait_until(lambda: filters.load(ana.user).model.dragged.sum() == 1)
    ana.drag(ana.held_in("Invoices")[0], "INBOX")
    wait_until(lambda: filters.load(ana.user).model.dragged.sum() == 2)


def test_a_new_user_is_found_learned_and_welcomed_once(ana, daemon):
    daemon.start(learning={"welcome": True, "poll_seconds": 0.2})
    bob = ana.home.box("bob@new.example").fill()
    wait_until(lambda: bob.verdict(mail.of_kind("invoice")).folder == "Invoices")
    [welcome] = wait_until(bob.replies)
    assert bob.secret_address in mail.text_of(welcome)
    daemon.send(mail.written("help"), bob.secret_address)
    wait_until(lambda: any(b"auto-replied" in raw for raw in bob.replies()))
    assert len(bob.replies()) == 2


def test_sighup_reloads_and_a_bad_config_changes_nothing(ana, daemon):
    daemon.start()
    ana.home.configure(sorting={"trial_users": ["Ana@example.org"]})
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "reloaded" in daemon.log)
    with closing(daemon.client()) as client:
        ana.home.path.write_text((good := ana.home.path.read_text()) + "nonsense")
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "old config stays" in daemon.log)
        assert transact(client, raw := mail.of_kind("invoice"), [ANA]) == [250]
    ana.home.path.write_text(good)
    assert ana.where(raw) == ["INBOX"]
    assert "would have gone to Invoices" in ana.tell(f"why {mail.parsed(raw)['Subject']}")


def test_sigterm_ends_it_cleanly_with_its_workers_and_systemd_is_told(ana, daemon, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0mailsort-test-{os.getpid()}")
        monkeypatch.setenv("NOTIFY_SOCKET", f"@mailsort-test-{os.getpid()}")
        daemon.start()
        assert {systemd.recv(99), systemd.recv(99)} == {b"READY=1", b"WATCHDOG=1"}
        wait_until(lambda: len(daemon.workers()) == 2)
        workers = daemon.workers()
        assert "Another `mailsort serve`" in ana.home.run("serve").stderr
        with closing(daemon.client()):
            daemon.process.terminate()
            assert daemon.process.wait(30) == 0
    assert (
        not any(os.path.exists(f"/proc/{pid}") for pid in workers) and "Traceback" not in daemon.log
    )


def test_a_port_that_is_taken_is_named(ana, daemon, tmp_path_factory):
    other = Daemon(type(ana.home)(tmp_path_factory.mktemp("other")))
    other.home.configure(lmtp={"listen": daemon.start().home.config.lmtp.listen})
    assert "lmtp.listen" in other.home.run("serve").stderr


def test_metrics_count_verdicts_and_name_nobody(ana, daemon):
    listen = f"127.0.0.1:{free_port()}"
    daemon.start(metrics={"listen": listen}).send(mail.of_kind("invoice"))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    text = direct.open(f"http://{listen}/metrics").read().decode()
    assert (
        'mailsort_verdicts_total{action="file",ground="model",hook="lmtp",moved="yes"} 1.0' in text
    )
    assert "ana" not in text and "Invoices" not in text


def test_a_verdict_past_the_deadline_means_inbox(ana, daemon):
    daemon.start(sorting={"deadline_seconds": 0.2}, learning={"watch": False, "poll_seconds": 600})
    with ExitStack() as cleanup:
        cleanup.callback(daemon.kill)
        ana.user.filter_path.unlink()
        os.mkfifo(ana.user.filter_path)  # reading it never ends
        assert daemon.send(raw := mail.of_kind("invoice")) == [250]
    assert ana.where(raw) == ["INBOX"] and "the deadline passed" in daemon.log


def test_stalled_clients_and_large_messages_do_not_hold_up_other_mail(ana, daemon):
    daemon.start()
    with ExitStack() as stalled:
        for _ in range(10):
            client = stalled.enter_context(closing(daemon.client()))
            client.mail("a@b.example"), client.rcpt(ANA), client.docmd("DATA")
            client.send(b"Subject: large\r\n\r\n" + (b"x" * 998 + b"\r\n") * 50_000)
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(daemon.send, map(mail.of_kind, ["invoice"] * 8))) == [[250]] * 8
        with open(f"/proc/{daemon.process.pid}/status") as status:
            peak_kb = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert peak_kb < 250_000  # half of what it was sent, so it is not being held in memory


def test_connections_past_the_limit_are_asked_to_come_back(ana, daemon):
    address = host_and_port("", daemon.start().home.config.lmtp.listen)
    with ExitStack() as crowd:
        greetings = [
            crowd.enter_context(socket.create_connection(address)).recv(3)
            for _ in range(limits.CONNECTIONS + 1)
        ]
    assert greetings == [b"220"] * limits.CONNECTIONS + [b"421"]
    wait_until(lambda: socket.create_connection(address).recv(3) == b"220")


def test_a_drag_that_an_overflowing_event_queue_hides_is_still_learned(ana, daemon):
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if room > 100_000:
        pytest.skip("the kernel's queue of events is too long to fill")
    bob = ana.home.box(BOB)
    daemon.start(learning={"poll_seconds": 0.2})
    wait_until(bob.user.filter_path.exists)
    daemon.process.send_signal(signal.SIGSTOP)
    for _ in range(room):
        (bob.root / "noise").touch()
        (bob.root / "noise").unlink()
    ana.drag(ana.held_in("Invoices")[0], "Travel")
    daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: filters.load(ana.user).model.dragged.any())
    assert "overflowed" in daemon.log
