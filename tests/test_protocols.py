"""The parsers written here, fuzzed."""

import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailsort import limits
from mailsort.errors import Problem
from mailsort.feedback import reading
from mailsort.feedback.language.parsing import parse
from mailsort.feedback.language.typed import Mistake
from mailsort.feedback.language.verbs import VERBS
from mailsort.hooks import sieve
from mailsort.hooks.milter_protocol import CONTINUE, Broken, Conversation, Mail, packet
from mailsort.learn.filter import Folder

OFFER = packet(b"O", struct.pack("!III", 6, 0x1FF, 0x1FFFFF))
SESSION = OFFER + b"".join(
    packet(data[:1], data[1:])
    for data in (
        b"DM{auth_authen}\0ana\0", b"M<a@b>\0SIZE=1\0", b"R<x@y>\0", b"A",
        b"M<>\0", b"R<c@d>\0", b"Lx-mailsort-a\0v\0", b"LSubject\0s\n t\0", b"LX-Mailsort-A\0v\0",
        b"Bbody", b"DEi\0QID\0", b"E",
    )
)  # fmt: skip


@given(st.integers(1, 40))
def test_the_milter_reads_the_same_mail_however_the_bytes_are_cut(size):
    conversation = Conversation()
    pieces = [SESSION[i : i + size] for i in range(0, len(SESSION), size)]
    _, mail = [event for piece in pieces for event in conversation.receive(piece)]
    assert (mail.sender, mail.login, mail.queue_id, mail.recipients) == ("", "", "QID", [b"<c@d>"])
    assert mail.raw == b"Subject: s\n t\r\n\r\nbody"
    deletions = [packet(b"m", struct.pack("!I", index) + b"x-mailsort-a\0\0") for index in (2, 1)]
    assert mail.delete_own_headers() == b"".join(deletions)


def test_the_milter_answers_each_step_where_the_server_expects_it_and_keeps_little():
    old_offer = packet(b"O", struct.pack("!III", 2, 0x3F, 0))
    data = old_offer + packet(b"M", b"<>\0") + packet(b"B", b"x" * 60_000) * 100 + packet(b"E")
    _, *replies, mail = Conversation().receive(data)
    assert replies == [CONTINUE] * 101 and len(mail.body) == limits.READ_BYTES


STEPS = st.tuples(st.sampled_from([bytes([c]) for c in b"DMRLBEAKCHNTU"]), st.binary(max_size=30))
PACKETS = STEPS.map(lambda step: packet(*step))
REPLY_TO_ALL = packet(b"O", struct.pack("!III", 6, 0x1FF, 0))


@settings(max_examples=300)
@given(st.lists(STEPS))
def test_whatever_its_steps_hold_the_milter_goes_on_and_hands_over_each_message(steps):
    conversation = Conversation()
    list(conversation.receive(REPLY_TO_ALL))
    for command, data in steps:
        events = list(conversation.receive(packet(command, data)))
        if command == b"E":
            assert [type(event) for event in events] == [Mail]
        elif command in b"DAK":
            assert events == []
        else:
            assert events == [CONTINUE]


@settings(max_examples=300)
@given(st.lists(PACKETS | st.builds(packet, st.binary(max_size=14)) | st.binary(max_size=8)))
def test_no_bytes_make_the_milter_reject_or_crash(pieces):
    """It may hang up, which the mail server takes for a milter that is down."""
    events = []
    try:
        for event in Conversation().receive(OFFER + b"".join(pieces)):
            events.append(event)
    except Broken as broken:
        assert str(broken)
    assert events[0][4:5] == b"O"
    for event in events:
        assert isinstance(event, Mail) or event == CONTINUE or event[4:5] == b"O"


@pytest.mark.parametrize(
    "data", [b"\0\0\0\0", b"\xff\xff\xff\xff", packet(b"?"), packet(b"O"), packet(b"O", bytes(12))]
)
def test_the_milter_hangs_up_on_a_broken_packet(data):
    with pytest.raises(Broken):
        list(Conversation().receive(data))


SIEVE_LINES = [b"VERSION\tscript\t4\t0", b"env_USER=ana", b"-", b"ana", b"<kim@b.example>"]


@given(st.binary())
def test_any_message_on_the_sieve_socket_arrives_whole(raw):
    question = sieve.parse(b"\n".join(SIEVE_LINES) + b"\n\n" + raw)
    assert question == sieve.Question(raw, "ana", "kim@b.example")


@pytest.mark.parametrize(
    ("line", "start", "refusal"),
    [
        (0, b"?", "another protocol"),
        (1, b"env_USER=bob", "another user's mail"),
        (2, b"?", "did not pass a user"),
        (3, b"bob", "another user's mail"),
    ],
)
@given(noise=st.binary(), raw=st.binary())
def test_a_spoilt_question_on_the_sieve_socket_is_refused_clearly(line, start, refusal, noise, raw):
    lines = SIEVE_LINES.copy()
    lines[line] = start + noise.replace(b"\n", b"")
    with pytest.raises(Problem, match=refusal):
        sieve.parse(b"\n".join(lines) + b"\n\n" + raw)


@given(st.binary())
def test_noise_on_the_sieve_socket_is_refused_clearly(data):
    with pytest.raises(Problem, match="another protocol"):
        sieve.parse(data)


FOLDERS = [Folder(1, "INBOX", "inbox"), Folder(2, "A: b"), Folder(3, "Work/Ü"), Folder(4, "{}")]
TOKENS = [
    *VERBS,
    *(f.name for f in FOLDERS),
    *" :,&=\"'.@<>#",
    " ",
    ": ",
    "from:",
    "a@b.c",
    "1.5",
    "x",
    "請",
]
LINES = st.builds(
    "{} {}{}".format,
    st.sampled_from(list(VERBS)),
    st.sampled_from(["", *(f"{folder.name}: " for folder in FOLDERS)]),
    st.lists(st.sampled_from(TOKENS) | st.text(max_size=3), max_size=8).map("".join),
)


@settings(max_examples=1500)
@given(LINES)
def test_any_line_is_refused_or_is_echoed_as_a_line_that_means_the_same(text):
    for line in reading.from_text(text).lines:
        try:
            command = parse(line, FOLDERS)
        except Mistake as refusal:
            assert str(refusal)
        else:
            assert parse(str(command), FOLDERS) == command


@given(
    st.lists(LINES | st.text(max_size=20), max_size=6),
    st.sampled_from(["plain", "plain; format=flowed"]),
)
def test_no_quoted_line_is_ever_read_as_a_command(lines, kind):
    body = "".join(f"> {line}\n" for text in lines for line in text.splitlines())
    raw = f"Subject: hello\nContent-Type: text/{kind}; charset=utf-8\n\n{body}".encode(
        errors="replace"
    )
    assert reading.from_mail(raw).lines == []
