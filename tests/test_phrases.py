"""What people type, and what they mean by it."""

import pytest

from mailsort.feedback import reading
from mailsort.feedback.language.parsing import parse
from mailsort.learn.filter import Folder
from tests.support import mail

NAMES = ("Work", "Things to do", "In Progress")
FOLDERS = [Folder(1, "INBOX", "inbox"), *(Folder(id, name) for id, name in enumerate(NAMES, 2))]
MEANT = {
    "confirm": ["yes", "Yes!", "YES, please.", "ok", "Yes, do it", "Confirm", "yes, thanks"],
    "cancel": ["No", "no, thanks"],
    "pause": ["stop", "STOP.", "Please stop", "stop moving my mail", "pause all"],
    "pause Work": ["stop filing in work", "pause work.", "stop Work"],
    "resume": ["unpause"],
    "keep Work": ["stop forwarding Work"],
    "digest off": ["stop the digest"],
    "always Work: from:bob@example.net": [
        "move from:bob@example.net to Work",
        "Move mail from bob@example.net to the work folder, please.",
        "move bob@example.net into Work",
        "put everything from Bob <bob@example.net> in Work",
        "always move from: bob@example.net to Work",
    ],
    "always Things to do: subject:urgent": ["move subject:urgent to Things to do"],
    "never Work: from:bob@example.net": ["never move mail from bob@example.net to Work"],
    "always Work": ["always Work", "Always in work.", "always put this in Work", "always Work:"],
    "belongs Work": ["belongs in Work", "This belongs in Work.", "move it to work"],
    "belongs INBOX": ["move it back to my inbox"],
    "belongs In Progress": ["belongs In Progress", "belongs in In Progress"],
    "belongs Work: trip to Rome": ["move trip to Rome to Work", "belongs in work: trip to Rome"],
    "block @spam.example": ["block spam.example", "Block *@spam.example", "block @spam.example."],
    "block a@b.example": ["block from:a@b.example", "block mail from A@b.example"],
    "tidy after 2 days": ["Tidy after two days.", "tidy after 48 hours", "tidy 2d", "tidy on"],
    "tidy after 7 days": ["tidy after a week"],
    "tidy after 36 hours": ["tidy after 1,5 days"],
    "always Work: x-why:mention": [
        "always Work: X-Why: Mention",
        "always Work: X-Why = mention",
        "always Work: header X-Why is mention",
        "move X-Why:mention to Work",
    ],
    'add Work: "check in open"': ['add Work: "Check-in: open"'],
    "sweep Work": ["sweep into Work"],
}


@pytest.mark.parametrize(("typed", "meant"), [(t, m) for m, all in MEANT.items() for t in all])
def test_a_phrase_means_its_command(typed, meant):
    for raw in (mail.written(typed), mail.written("Hello", f"Hi,\n\n{typed}\n\nThanks,\nAna")):
        assert [str(parse(line, FOLDERS)) for line in reading.from_mail(raw).lines] == [meant]
    assert str(parse(meant, FOLDERS)) == meant


@pytest.mark.parametrize(
    "prose",
    [
        "Yes I saw that, but let me think",
        "Stop by when you are in town",
        "Put it down to experience",
        "File attached in PDF format",
        "Block 4, Riverside Park",
        "Caution: this mail came from outside",
    ],
)
def test_prose_that_starts_alike_is_no_command(prose):
    assert reading.from_mail(mail.written("Hello", f"status\n\n{prose}")).lines == ["status"]


@pytest.mark.parametrize(
    "question",
    [
        "why did my sign-in code go to Travel?",
        "Why is the sign in code in travel",
        "why was the mail from locksmith moved?",
        "why did you move my login code to the Travel folder?",
        "why did that go to Travel?",
    ],
)
def test_a_question_finds_its_message(ana, question):
    ana.tell("always Travel: from:@locksmith.example")
    ana.deliver(mail.written("4711 is your sign-in code", "Enter it", "id@locksmith.example"))
    ana.deliver(mail.written("Your sign-in code", "Enter it", "id@other.example"))
    assert ana.tell(question).splitlines()[1].startswith('"4711 is your sign-in code"')


def test_why_not_compares_with_the_folder_that_it_names(ana):
    ana.deliver(mail.of_kind("stranger"))
    reply = ana.tell("why didn't the choir mail go to Travel?")
    assert "confidence in Travel" in reply and "belongs Travel: #" in reply
    assert "No message" in ana.refusal("why did my zebra go to Travel?")


def answer(box, reply, text):
    asked = mail.parsed(reply)
    return mail.text_of(
        box.answer_to(f"Re: {asked['Subject']}", text, In_Reply_To=asked["Message-ID"])
    )


def test_a_yes_confirms_the_preview_that_it_answers_and_no_other(ana):
    discarding, status = ana.answer_to("discard Travel"), ana.answer_to("status")
    tried = ana.answer_to("try add Travel: map")
    ana.answer_to("forward Invoices: me@remote.example")
    assert "answers no preview" in answer(ana, status, "yes")
    assert "Confirmed: add Travel: map" in answer(ana, tried, "Yes, please")
    assert "Confirmed: discard Travel" in answer(ana, discarding, "confirm")
    assert "answers no preview" in answer(ana, discarding, "yes")
    assert [action.kind for action in ana.preferences.actions] == ["discard"]


def test_a_yes_out_of_any_thread_confirms_only_the_last_preview(ana):
    assert "Nothing is waiting" in ana.refusal("yes")
    ana.tell("discard Invoices")
    ana.tell("discard Travel")
    assert "Confirmed: discard Travel" in ana.tell("yes")
    assert "is discard Invoices" in ana.refusal("yes")
    assert len(ana.preferences.actions) == 1


def test_a_yes_to_two_previews_asks_which_and_a_no_ends_one(ana):
    both = ana.answer_to("Hello", "discard Travel\ndiscard Invoices")
    assert "several changes" in answer(ana, both, "yes") and not ana.preferences.actions
    one = ana.answer_to("discard Work/Project")
    assert "Cancelled: discard Work/Project" in answer(ana, one, "no")
    assert "Not done" in answer(ana, one, "yes") and not ana.preferences.actions


def test_an_ok_before_other_commands_draws_no_error(ana):
    ana.tell("OK\nadd Travel: map")
    assert len(ana.preferences.votes) == 1
