"""One user, or one fault, stalls nobody else."""

import gc
import itertools
import os
import signal
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from mailsort import forwarding, limits
from mailsort.daemon import worker
from mailsort.daemon.jobs import Job
from mailsort.feedback import digest, request, upkeep
from mailsort.mail import wire
from mailsort.sorter import Sorter
from mailsort.state import files, filters, lag, spool
from mailsort.verdict import Envelope
from tests.support import crashes, mail
from tests.support.daemon import Daemon, free_port
from tests.support.home import Home, wait_until
from tests.support.mail import BOB

NEVER = 3600  # seconds, for a limit that a slow machine must not reach


def freeze_workers(daemon):
    wait_until(lambda: len(daemon.workers()) == daemon.home.config.learning.workers)
    for pid in (frozen := daemon.workers()):
        os.kill(pid, signal.SIGSTOP)
    return frozen


def stuck_verdict(box):
    """A FIFO that the user's next sync will read."""
    files.make_folder(spool.verdicts(box.user).folder)
    os.mkfifo(fifo := spool.verdicts(box.user).folder / "1-stuck")
    return fifo


def hold_reader(fifo):
    """Waits until a process opens it to read. That read lasts until the result is closed."""

    def write_end():
        with suppress(OSError):  # it has no reader yet
            return os.fdopen(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "wb")

    return wait_until(write_end)


def reload(daemon, **learning):
    reloads = daemon.log.count("INFO reloaded")
    daemon.home.configure(learning=learning)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.log.count("INFO reloaded") > reloads)


def drags_learned(box):
    return filters.load(box.user).model.dragged.sum()


def test_two_users_who_hold_every_worker_do_not_hold_up_a_third(ana, daemon, sink):
    others = [ana.home.box(address).learn() for address in (BOB, "cy@example.org")]
    ana.tell("always Invoices: invoice\nforward Invoices: me@remote.example")
    fifos = [stuck_verdict(box) for box in others]
    daemon.start(learning={"stall_seconds": NEVER})
    with hold_reader(fifos[0]), hold_reader(fifos[1]):
        daemon.send(mail.of_kind("invoice"))
        daemon.send(mail.written("status"), ana.secret_address)
        wait_until(lambda: ana.replies() and sink.mail)
        ana.drag(ana.held_in("Travel")[0], "INBOX")
        wait_until(lambda: drags_learned(ana))


def test_a_mail_that_costs_too_much_is_cut_short_and_says_where(ana, monkeypatch):
    seconds = itertools.count(step=limits.COMMAND_MAIL_SECONDS * 0.4)
    monkeypatch.setattr(request, "process_time", lambda: next(seconds))
    text = "\n".join(f"add Travel: word{number}" for number in range(50))
    ana.deliver(mail.written("", text, to=ana.secret_address))
    [reply] = map(mail.text_of, ana.replies())
    assert len(ana.preferences.votes) == 3
    assert "47 commands" in reply and "add Travel: word3" in reply


def test_a_turn_ends_between_two_command_mails(ana, monkeypatch):
    for number in range(3):
        ana.queue(f"add Travel: word{number}")
    monkeypatch.setattr(worker, "TURN_SECONDS", 0)
    for answered in (1, 2, 3):
        answer = worker.work(Job(ana.home.config, ana.address, 0))
        assert (len(ana.history()), answer.is_urgent) == (answered, answered < 3)


def test_the_pipe_leaves_a_forward_to_a_daemon_that_runs(ana, daemon, sink):
    ana.tell("always Invoices: invoice\nforward Invoices: me@remote.example")
    freeze_workers(daemon.start())
    ana.home.run("deliver", ana.address, input=mail.of_kind("invoice"), check=True)
    assert not sink.mail
    for pid in daemon.workers():
        os.kill(pid, signal.SIGCONT)
    wait_until(lambda: sink.mail)


def test_a_hung_worker_is_replaced(home, daemon):
    """The user comes once the worker is frozen, so that no sound worker meets the short limit."""
    daemon.start(learning={"workers": 1, "poll_seconds": 0.2, "stall_seconds": 0.1})
    [frozen] = freeze_workers(daemon)
    ana = home.box()
    wait_until(lambda: "its worker did nothing for" in daemon.log)
    reload(daemon, stall_seconds=NEVER)
    ana.fill()
    wait_until(ana.user.filter_path.exists)
    assert frozen not in daemon.workers()


def test_a_hung_worker_does_not_hold_up_a_shutdown(ana, daemon):
    freeze_workers(daemon.start())
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0


def test_doctor_reports_learning_that_lags_until_it_has_caught_up(ana, daemon):
    """A job keeps the limit that it began with, so the short one reports it and does not end it."""
    fifo = stuck_verdict(ana)
    daemon.start(learning={"watch": False, "poll_seconds": NEVER, "stall_seconds": NEVER})
    with hold_reader(fifo):
        reload(daemon, stall_seconds=0.1)
        wait_until(lambda: lag.published(ana.home.config, time.time()))
        assert "learning lags" in ana.home.run("doctor").stdout
        assert "WARNING learning lags for 1 user" in daemon.log
    wait_until(lambda: not lag.published(ana.home.config, time.time()))
    assert "learning lags" not in ana.home.run("doctor").stdout


def test_doctor_reports_a_command_that_has_waited_long(ana):
    spool.commands(ana.user).put([mail.written("status")], f"{time.time_ns() - 10**12}-0")
    assert "FAIL  ana@example.org: a command has waited" in ana.home.run("doctor").stdout


def awkward(size):
    lines = b".\n..dots\n" + b"x" * 900 + b"\n\xc3\xa9\n"
    return mail.of_kind("invoice") + b"invoice\n" + lines * (size // len(lines))


@pytest.mark.parametrize(
    ("back_end", "how"), [("maildir", "handed"), ("maildir", "stored"), ("dovecot", "arrived")]
)
def test_a_large_forward_is_not_held_in_memory(ana, tmp_path_factory, how):
    relay = Daemon(Home(tmp_path_factory.mktemp("relay")))
    target = relay.home.box("me@remote.example")
    relay.start(lmtp={"protocol": "smtp"})
    try:
        ana.tell("always Invoices: invoice\nforward Invoices: me@remote.example")
        ana.home.configure(forward={"relay": relay.home.config.lmtp.listen})
        raw = awkward(40 * 2**20)
        if how == "arrived":
            ana.learn().arrive(raw)
        else:
            Sorter(ana.home.config, filters.Cache()).sort(ana.user, raw, Envelope("sieve"))
            ana.put("Invoices", wire.with_trace(raw, [(wire.FOLDER_HEADER, "Invoices")]))
        if how == "handed":
            spool.handed(ana.user).put([raw])
        tracemalloc.start()
        ana.learn()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        relay.stop()
    [copy] = target.held_in("INBOX")
    assert peak < len(raw) * 0.75 and copy.endswith(mail.crlf(raw))


@pytest.mark.parametrize("chunk_bytes", [1, 2, 3])
def test_a_forward_is_the_same_wherever_its_chunks_end(ana, sink, monkeypatch, chunk_bytes):
    monkeypatch.setattr(files, "_CHUNK_BYTES", chunk_bytes)
    ana.tell("forward Invoices: me@remote.example")
    raw = ana.deliver(mail.of_kind("invoice") + b".\r\n..\n\r\n.a\r\n\n.\nend")
    assert sink.mail[0].content.endswith(mail.crlf(raw) + b"\r\n")


def out_of_memory():
    raise MemoryError


def killed():
    os.kill(os.getpid(), signal.SIGKILL)


def hung_up():
    raise ConnectionResetError


def turns(box, count):
    def turn():
        with suppress(MemoryError):
            upkeep.run(box.home.config, box.user, box.now)

    for _ in range(count):
        crashes.run(turn)


@pytest.mark.parametrize("fail", [out_of_memory, killed, hung_up])
def test_a_forward_that_keeps_failing_lets_the_rest_go_on(ana, sink, monkeypatch, fail):
    ana.tell("forward Invoices: me@remote.example")
    sink.stop()
    first, second = (ana.deliver(mail.of_kind("invoice")) for _ in range(2))
    sink.start()
    send = forwarding._Outbox.send

    def failing(outbox, relay, act, as_user):
        return fail() if act.identity == wire.identity(first) else send(outbox, relay, act, as_user)

    with monkeypatch.context() as patch:
        patch.setattr(forwarding._Outbox, "send", failing)
        turns(ana, 4)
        assert [wire.identity(sent.content) for sent in sink.mail] == [wire.identity(second)]
        spool.commands(ana.user).put([mail.written("status")])
        ana.learn()
        assert ana.replies() and ("set aside" in ana.home.run("doctor").stdout) == (fail != hung_up)
    ana.learn(days_later=1)
    assert len(sink.mail) == 2 and "set aside" not in ana.home.run("doctor").stdout


@pytest.mark.parametrize("fail", [out_of_memory, killed])
def test_a_command_mail_that_keeps_failing_is_refused_and_the_next_runs(ana, monkeypatch, fail):
    for line in ("profile", "add Travel: ferry"):
        ana.queue(line)
    real = request.run
    monkeypatch.setattr(
        request, "run", lambda *given: fail() if "profile" in given[-1] else real(*given)
    )
    turns(ana, 4)
    assert ["failed on this mail" in mail.text_of(one) for one in ana.replies()].count(True) == 1
    assert ana.history() == ["add Travel: ferry"]


@pytest.mark.parametrize("fail", [out_of_memory, killed])
def test_a_digest_that_keeps_failing_is_set_aside(ana, monkeypatch, fail):
    monkeypatch.setattr(digest, "write_if_due", lambda _: fail())
    turns(ana, 3)
    assert not upkeep.run(ana.home.config, ana.user, ana.now)
    assert "set aside" in ana.home.run("doctor").stdout
    assert ana.home.run("learn", ana.address).returncode == 0
    assert "set aside" not in ana.home.run("doctor").stdout


def test_filters_load_in_many_threads_while_the_collector_switches_between_them(ana):
    """In Python 3.11, that makes the parser of numpy's file headers raise SystemError."""

    def load(depth):
        return load(depth - 1) if depth else [filters.load(ana.user) for _ in range(3)]

    def switch(*_):
        time.sleep(0)

    thresholds = gc.get_threshold()
    gc.callbacks.append(switch)
    gc.set_threshold(5, 10**6, 10**6)
    try:
        with ThreadPoolExecutor(4) as pool:
            loaded = [one for some in pool.map(load, range(8)) for one in some]
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(switch)
    assert len({one.model.values.tobytes() for one in loaded}) == 1


def test_no_reload_kills_the_daemon(ana, daemon):
    good = daemon.start(learning={"poll_seconds": 0.1}).home.path.read_text()
    bad = [
        good + '[sieve]\nlisten = "unix:/tmp/a\\u0000b"',
        good + f'[sieve]\nlisten = "unix:/{"long" * 100}"',
        good + f'[sieve]\nlisten = "{"é" * 70}:{free_port()}"\npublic = true',
        good.replace("/Maildir", "/Mail\\u0000dir"),
        good.replace("poll_seconds = 0.1", "poll_seconds = inf"),
        good + "deep = " + "[" * 5000,
    ]
    for number, text in enumerate(bad, 1):
        ana.home.path.write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(
            lambda number=number: (
                daemon.log.count("old config stays") == number or daemon.process.poll() is not None
            )
        )
        assert daemon.process.poll() is None, text
    ana.home.path.write_text(good)
    assert daemon.send(raw := mail.of_kind("invoice")) == [250]
    assert ana.where(raw) == ["Invoices"]
    assert "sieve.listen has a NUL" in daemon.log and "Traceback" not in daemon.log
