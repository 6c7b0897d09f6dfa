"""What each command does."""

import re

import pytest

from mailsort import limits
from mailsort.learn.examples import Origin
from mailsort.state import filters
from tests.support import mail

pytestmark = pytest.mark.back_ends("maildir", "dovecot")


def confirm(box, reply):
    return box.tell(re.search(r"confirm \w{6}$", reply, re.M)[0])


def votes(box):
    return {str(vote.keyword): (vote.weight, vote.learned) for vote in box.preferences.votes}


def terms(verdict):
    return " ".join(reason.term for reason in verdict.reasons)


@pytest.mark.parametrize(
    "keyword", ["Rehearsal", '"choir rehearsal"', "from:@choir.example", "subject:choir"]
)
def test_a_keyword_works_at_once_even_for_an_empty_folder(ana, keyword):
    ana.folder("Singing")
    assert "is a fair hint for Singing." in ana.tell(f"add singing: {keyword}")
    assert ana.verdict(mail.of_kind("stranger")).folder == "Singing"
    assert ana.verdict(mail.of_kind("invoice")).folder == "Invoices"


def test_a_keyword_works_for_a_user_with_no_mail_at_all(home):
    ana = home.box()
    ana.folder("Singing")
    ana.tell("add Singing: rehearsal")
    assert [ana.verdict(mail.of_kind(kind)).folder for kind in ("stranger", "invoice")] == [
        "Singing",
        "INBOX",
    ]


def test_a_weight_is_set_and_steps_go_both_ways(ana):
    steps = {
        "weight Travel: map = 1,5": (1.5, 1),
        "weight Travel: map = 1.5": (1.5, 1),
        "more Travel: map": (1.9, 1),
        "MORE Travel: map": (2, 1),
        'weight Travel: map = "a bit"': (0.4, 1),
        "less Travel: map\nless travel: map": (0, 0.5),
        "remove Travel: map": (0, 0),
        "add Travel: map": (1, 1),
    }
    for command, expected in steps.items():
        ana.tell(command)
        assert votes(ana) == {"map": expected}
    assert "from 0 to 2" in ana.refusal("weight Travel: map = 3")


def test_a_removed_word_no_longer_counts_though_it_was_learned(ana):
    raw = mail.written("Your invoice", "Your invoice is attached")
    before = ana.verdict(raw)
    assert (
        "invoice" in terms(before)
        and "invoice" in ana.tell("keywords Invoices").partition("Learned")[2]
    )
    ana.tell("remove Invoices: invoice")
    after = ana.verdict(raw)
    assert "invoice" not in terms(after) and after.confidence < before.confidence
    listed = ana.tell("keywords")
    assert "Removed: invoice" in listed and not re.search(r"Learned.*\binvoice\b", listed)


def test_an_overruled_keyword_is_said_so_and_the_rule_is_offered(ana):
    reply = ana.tell("add Travel: from:billing@power.example")
    assert "your mailbox overrules it" in reply
    raw = mail.of_kind("invoice").replace(b"From: ", b"From: billing@power.example, ")
    assert ana.verdict(raw).folder == "Invoices"
    ana.tell(re.search(r"always Travel: \S+", reply)[0])
    assert ana.verdict(raw).folder == "Travel"


def test_rules_beat_the_model_and_never_beats_always(ana):
    visit = mail.written(
        "Invoice for the visit", "The amount due is attached", "billing@power.example"
    )
    ana.tell("always Travel: from:billing@power.example & subject:visit")
    assert (ana.verdict(visit).folder, ana.verdict(mail.of_kind("invoice")).folder) == (
        "Travel",
        "Invoices",
    )
    ana.tell("never Travel: visit\nnever Invoices: visit")
    assert (
        "never Invoices: visit" in ana.verdict(visit).explanation
        and ana.verdict(visit).folder == "INBOX"
    )
    ana.tell("remove Travel: visit")
    assert ana.verdict(visit).folder == "Travel"


def test_a_wall_of_red_is_held_until_it_is_confirmed_once(ana):
    reply = ana.tell("always Travel: from:@example")
    assert "Held" in reply and "36 messages that you filed would now go elsewhere" in reply
    assert not ana.preferences.rules
    confirm(ana, reply)
    assert ana.verdict(mail.of_kind("invoice")).folder == "Travel"
    assert "Nothing is waiting" in ana.refusal(re.search(r"confirm \w{6}$", reply, re.M)[0])


def test_try_shows_the_effect_on_inbox_and_changes_nothing(ana):
    ana.put("INBOX", mail.of_kind("stranger"), read=False)
    before = filters.load(ana.learn().user).setup
    assert '"Choir rehearsal" would now go to Travel' in ana.tell("try add Travel: rehearsal = 2")
    assert filters.load(ana.user).setup == before and "No lessons" in ana.tell("history")


def test_the_panel_does_not_score_a_message_by_what_it_taught(home):
    ana = home.box()
    for number in range(20):
        body = " ".join(f"w{number}x{i}" for i in range(20))
        ana.put(
            f"F{number % 2}",
            mail.written(f"only{number}", body, f"s{number}@d{number}.example", f"t{number}@x"),
        )
    assert ana.learn().verdict(ana.held_in("F0")[0]).best == "F0"
    assert "- 0 would go where you put them" in ana.tell("status")


def test_why_gives_the_reasons_as_they_were_recorded(ana):
    raw = ana.deliver(
        mail.written("March invoice", "Hello. The amount due is 5 Euros.", "billing@power.example")
    )
    first = ana.tell("why march")
    assert "filed in Invoices" in first and "runner-up" not in first
    assert len(re.findall(r"(?m)^  - .* (very high|high|medium|low|very low)$", first)) in range(
        2, 7
    )
    assert re.search(r"\| March \*invoice\*", first) and re.search(r"\| Hello.*\*.*due", first)
    ana.tell("remove Invoices: invoice, due")
    ana.drag(raw, "Travel")
    later = ana.tell("why march")
    assert later.partition("Confidence")[2] == first.partition("Confidence")[2]
    assert "filed in Invoices" in later and "Now in Travel" in later
    assert "What speaks for Travel" not in first and "confidence in Travel" in ana.tell(
        "why travel: march"
    )


def test_why_explains_inbox_and_says_when_it_finds_nothing(ana):
    ana.deliver(mail.of_kind("stranger"))
    assert "left in INBOX. It is unlike any mail" in ana.tell("why CHOIR")
    assert "No message" in ana.refusal("why zebra")


def test_sweep_files_what_it_showed_but_nothing_that_the_user_placed(ana):
    unfiled, moved_since = (ana.put("INBOX", mail.of_kind("travel"), read=False) for _ in range(2))
    placed = ana.held_in("Invoices")[0]
    ana.learn().drag(placed, "INBOX")
    preview = ana.tell("sweep")
    assert "2 messages would go to Travel" in preview and ana.where(unfiled) == ["INBOX"]
    ana.drag(moved_since, "Work/Project")
    late = ana.put("INBOX", mail.of_kind("travel"), read=False)
    confirm(ana, preview)
    everywhere = [ana.where(raw)[0] for raw in (unfiled, moved_since, placed, late)]
    assert everywhere == ["Travel", "Work/Project", "INBOX", "INBOX"]
    assert ana.learn().labels(unfiled) == {} and not ana.is_read(unfiled)
    ana.tell("undo")
    assert ana.where(unfiled) == ["INBOX"] and ana.learn().labels(unfiled) == {}


def test_flagged_mail_does_not_use_up_a_sweeps_limit(ana, monkeypatch):
    monkeypatch.setattr("mailsort.commands.families.sweep._MOST", 2)
    old, *flagged = (
        ana.put("INBOX", mail.of_kind("invoice"), False, n / 100) for n in (4, 3, 2, 1)
    )
    for raw in flagged:
        ana.flag(raw)
    ana.confirmed("sweep")
    assert [ana.where(raw) for raw in (old, *flagged)] == [["Invoices"], *[["INBOX"]] * 3]


def test_a_sweep_obeys_a_rule_made_since_its_preview_and_why_knows_of_it(ana):
    zebra, okapi = (ana.deliver(mail.written(f"{name} news")) for name in ("Zebra", "Okapi"))
    preview = ana.tell("add Travel: zebra, okapi = 2\nsweep")
    ana.tell("never Travel: okapi")
    confirm(ana, preview.partition("\nStatus")[0])
    assert (ana.where(zebra), ana.where(okapi)) == (["Travel"], ["INBOX"])
    assert "was filed in Travel" in ana.tell("why zebra")


def test_undo_goes_back_through_drags_and_history_lists_them(ana):
    raw = ana.deliver(mail.of_kind("invoice"))
    ana.read(raw)
    ana.drag(raw, "Travel")
    ana.tell("add Travel: map")
    assert re.search(r"1\. add Travel: map .*\n.*2\. You put .* in Travel", ana.tell("history"))
    ana.tell("undo 2")
    assert (
        votes(ana) == {}
        and ana.learn(days_later=3).labels(raw) == {}
        and ana.where(raw) == ["Travel"]
    )
    assert "nothing to undo" in ana.refusal("undo")


def test_forget_unlearns_one_message_until_it_is_dragged(ana):
    raw = ana.put("Travel", mail.written("Odd one"))
    assert "Say which" in ana.refusal("forget invoice")
    ana.tell("forget odd one")
    assert ana.learn(days_later=3).labels(raw) == {}
    ana.drag(raw, "Invoices")
    assert ana.learn().labels(raw) == {"Invoices": Origin.DRAG}


def test_cotraining_teaches_the_ten_unfiled_messages_that_keywords_pick(ana):
    ana.home.configure(learning={"keywords": "cotraining"})
    ana.folder("Reading")
    for _ in range(14):
        ana.put("INBOX", mail.of_kind("newsletter"), read=False)
    ana.tell("add Reading: garden")
    filter_ = filters.load(ana.user)
    assert filter_.model.sizes[[f.name for f in filter_.setup.folders].index("Reading")] == 10
    assert ana.verdict(mail.of_kind("newsletter").replace(b"Garden", b"Green")).folder == "Reading"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("ad Invoices: x", "Did you mean add"),
        ("udno", "Did you mean undo"),
        ("add Invoces: x", "You can send: add Invoices: x"),
        ("add project: x", "Home/Project or Work/Project"),
        ("add Trash: x", "never files"),
        ("add Invoices x", "Write it like this"),
        ("add Invoices: form:x", "not a field"),
        ('add Invoices: "x', "not closed"),
        ("always Invoices: a, b", "join with &"),
        ("always Invoices: from:a@b.example and subject:c", "more than one keyword"),
        ("add Invoices: a; add Travel: b", "more than one keyword"),
        ("why Travle: trip", "Did you mean Travel"),
        ("forget it", "Add words"),
        ("discard INBOX", "cannot discard"),
        ("use magic", "use prototype"),
        ("add Invoices: " + "x" * limits.COMMAND_CHARS, "characters"),
        ("pause\n" * (limits.COMMANDS_PER_MAIL + 1), "Split it up"),
    ],
    ids=lambda text: text[:24],
)
def test_a_wrong_line_gets_advice_and_changes_nothing(ana, line, advice):
    ana.folder("Home/Project"), ana.folder("Trash")
    before = ana.learn().preferences
    assert advice in ana.refusal(line) and ana.preferences == before


def test_the_other_lines_run_beside_a_wrong_one(ana):
    ana.refusal("add Invoces: x\nadd Travel: map")
    assert votes(ana) == {"map": (1, 1)}
