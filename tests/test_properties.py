"""Seeded properties of the ledger."""

import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from mailsort.demo import invented
from mailsort.feedback.replies import render
from mailsort.mail.message import read
from mailsort.state import filters
from tests.support import mail
from tests.support.home import FILED, Home

PROBES = [mail.of_kind(kind, "probe") for kind in invented.KINDS]
FOLDERS = st.sampled_from(list(FILED.values()))
WORDS = st.sampled_from(
    ["invoice", "the", '"amount due"', "from:@work.example", "subject:trip", "choir"]
)
COMMANDS = st.one_of(
    st.builds(
        "{} {}: {}".format,
        st.sampled_from(["add", "more", "less", "remove", "always", "never"]),
        FOLDERS,
        WORDS,
    ),
    st.builds("weight {}: {} = {}".format, FOLDERS, WORDS, st.sampled_from(["0", "2", "a bit"])),
    st.builds("{} {}".format, st.sampled_from(["discard", "keep", "try discard"]), FOLDERS),
    st.sampled_from(["use prototype", "use linear", "use rules", "use default", "pause", "resume"]),
    st.sampled_from(
        ["sweep", "forget special", "forward Travel: x@remote.example", "help", "nonsense"]
    ),
)


@contextmanager
def fresh(each):
    with tempfile.TemporaryDirectory() as root:
        yield Home(Path(root)).box().fill(each).learn()


def judgement(box):
    filter_ = filters.load(box.user)
    return [(box.verdict(raw), filter_.scores(read(raw)).chance.tolist()) for raw in PROBES]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 5), FOLDERS, st.booleans()), max_size=12))
def test_any_drags_leave_one_label_each_and_a_model_that_the_ledger_determines(moves):
    with fresh(3) as ana:
        messages = sorted(entry.path.read_bytes() for _, entry in ana.files())[::2]
        for index, folder, scan_now in moves:
            ana.drag(messages[index], folder)
            if scan_now:
                ana.learn()
        before = judgement(ana.learn())
        for raw in messages:
            assert list(ana.labels(raw)) == ana.where(raw)
        ana.user.filter_path.unlink()
        assert judgement(ana.learn()) == before


@settings(max_examples=25)
@given(st.lists(COMMANDS, min_size=1, max_size=5), st.booleans())
def test_any_commands_and_as_many_undos_restore_every_verdict_and_score(commands, with_a_drag):
    with fresh(10) as ana:
        special = ana.put("Travel", mail.written("special", "Your invoice is attached"))
        unfiled = ana.put("INBOX", mail.of_kind("invoice", "unfiled"), read=False)
        before = judgement(ana.learn())
        if with_a_drag:
            ana.drag(special, "Invoices")
        for command in commands:
            if code := re.search(r"send: (confirm \w+)", render.text(ana.page(command))):
                ana.tell(code[1])
        for _ in range(len(commands) + with_a_drag):
            ana.page("undo")
        assert judgement(ana.learn(days_later=2)) == before
        assert ana.where(unfiled) == ["INBOX"]
