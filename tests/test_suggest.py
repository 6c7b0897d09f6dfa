"""`suggest`: from a mailbox with no folders to a sorted one, and back."""

import re
import shutil

import pytest

from mailsort.learn.examples import Origin
from mailsort.mailbox.maildir.mailbox import Maildir
from tests.support import crashes, firms
from tests.support.piles import EACH, FOLDERS, Pile

everywhere = pytest.mark.back_ends("maildir", "dovecot", "bare_dovecot", "cyrus")


@pytest.fixture
def pile(home):
    return Pile(home.box())


def code_in(reply):
    return re.search(r"You can send: (confirm \w+)$", reply.strip())[1]


def sizes(box):
    """Without mailsort's own mail, such as the digest."""
    own = box.replies()
    return {name: sum(raw not in own for raw in box.held_in(name)) for name in box.names()}


@everywhere
def test_one_confirmation_sorts_the_mailbox_and_one_undo_takes_it_all_back(pile):
    box, probes = pile.box, pile.coming()
    before, verdicts = sizes(box), [box.verdict(raw) for raw in probes.values()]
    reply = box.tell("suggest")
    assert sizes(box) == before and all(f"{name} ({EACH})" in reply for name in FOLDERS)

    assert f"Filed {len(FOLDERS) * EACH} messages" in box.tell(code_in(reply))
    assert sizes(box) == dict.fromkeys(["INBOX", *FOLDERS], EACH)
    assert box.subscribed() == sorted(FOLDERS) and box.learn().history() == ["suggest"]
    for folder, raw in probes.items():
        assert box.where(box.deliver(raw)) == [folder]
    box.read(probes["Promotions"])
    box.learn().learn(days_later=2)

    assert "Deleted the empty folders" in box.tell("undo")
    assert sizes(box) == {"INBOX": before["INBOX"] + len(probes)} and not box.subscribed()
    assert not box.learn().history() and not box.labels(probes["Promotions"]).keys() - {"INBOX"}
    assert box.labels(pile.mail["Promotions"][0]) == {"INBOX": Origin.FOUND}
    assert [box.verdict(raw).folder for raw in pile.coming().values()] == [
        verdict.folder for verdict in verdicts
    ]
    box.confirmed("suggest")
    assert sizes(box) == dict.fromkeys(["INBOX", *FOLDERS], EACH + 1)


@pytest.mark.parametrize("language", firms.LANGUAGES)
def test_urgent_mail_in_the_backlog_stays_and_so_does_the_next(home, language):
    pile = Pile(home.box(), firms.LANGUAGES[language])

    def urgent():
        senders = [(firms.BANK, {}), (firms.SHOP, {}), (firms.LETTER, firms.UNSUBSCRIBE)]
        return [pile.firms.urgent(one, n, **headers) for one, headers in senders for n in range(3)]

    old = [pile.box.put("INBOX", raw, read=False, days_ago=5) for raw in urgent() + urgent()]
    pile.box.confirmed("suggest")
    assert {tuple(pile.box.where(raw)) for raw in old} == {("INBOX",)}
    assert len(pile.box.held_in("INBOX")) - EACH - len(old) <= 1  # of 48 that are routine
    assert {pile.box.verdict(raw).folder for raw in urgent()} == {"INBOX"}
    usual = pile.firms.payment(pile.firms.words.places.partition("|")[0])
    assert pile.box.verdict(usual).folder == "Bank"


def test_archived_mail_of_a_stream_stays_there_and_no_longer_speaks_for_inbox(pile):
    box = pile.box
    archived = [box.put("Archive", pile.firms.ad(), days_ago=age) for age in range(2 * EACH)]
    code = box.put("Archive", pile.firms.urgent(firms.SHOP), days_ago=3)
    assert f"Filed {4 * EACH} messages" in box.confirmed("suggest")
    assert len(box.held_in("Archive")) == len(archived) + 1 and box.labels(code)
    assert box.verdict(pile.firms.ad()).folder == "Promotions"
    box.tell("undo")
    assert box.labels(archived[0]) == {"INBOX": Origin.FOUND}


def test_a_confirmation_ends_the_other_suggestions(pile):
    earlier = code_in(pile.box.tell("suggest"))
    reply = pile.box.tell(f"drop Bank\n{code_in(pile.box.tell('suggest'))}")
    assert "You can send: confirm" not in reply and "Nothing has moved" not in reply
    assert "No suggestion is waiting" in pile.box.refusal("drop weavers")
    assert "Nothing is waiting" in pile.box.refusal(earlier)


def test_proposals_are_dropped_renamed_and_merged_under_the_same_code(pile):
    box, confirm = pile.box, code_in(pile.box.tell("suggest"))
    assert code_in(box.tell('Drop "bank".')) == confirm
    box.tell(f"rename promotions to Läden/Werbung\nsuggest rename Newsletters: weavers\n{confirm}")
    assert sizes(box) == {"INBOX": 2 * EACH, "Läden/Werbung": EACH, "weavers": 2 * EACH}
    assert box.verdict(pile.firms.payment()).folder == "INBOX"


@pytest.mark.parametrize("lines", ["yes\ndrop Bank", "drop Bank\nyes", "{}\ndrop Bank"])
def test_an_edit_comes_before_a_yes_in_the_same_mail(pile, lines):
    pile.box.tell(lines.format(code_in(pile.box.tell("suggest"))))
    assert sorted(pile.box.names()) == ["INBOX", "Newsletters", "Promotions", "weavers"]


def test_after_a_misspelt_edit_the_suggestion_still_waits(pile):
    confirm = code_in(pile.box.tell("suggest"))
    assert "You can send: drop Bank" in pile.box.refusal(f"drop Bnak\n{confirm}")
    assert pile.box.names() == ["INBOX"] and "Filed" in pile.box.tell(confirm)


def test_an_edit_holds_for_an_earlier_code_too(pile):
    earlier = code_in(pile.box.tell("suggest"))
    pile.box.tell(f"suggest\ndrop Bank, Promotions and Letter\n{earlier}")
    assert pile.box.names() == ["INBOX", "weavers"]


@pytest.mark.parametrize(
    "line",
    [
        "rename Bank: Trash",
        "rename Bank: inbox",
        "rename Bank: Junk/Bank",
        "rename Bank: ../bob",
        "rename Bank: a.b",
        "rename Bank: Bank//Old",
        "rename Bank:",
        "rename Bank",
        "rename Bnak: Money",
        "drop Invoices",
        "drop",
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(pile, line):
    confirm = code_in(pile.box.tell("suggest"))
    for offer in re.findall(r"You can send: (.*)", pile.box.refusal(line)):
        assert offer == "rename Bank: Money"
    pile.box.tell(confirm)
    assert sorted(pile.box.names()) == sorted(["INBOX", *FOLDERS])


def test_there_is_nothing_to_edit_before_a_suggestion(pile):
    assert "You can send: suggest" in pile.box.refusal("drop Bank")


def test_mail_that_the_user_placed_flagged_or_made_a_rule_for_stays(pile):
    box, (placed, flagged, *_) = pile.box, pile.mail["Promotions"]
    box.drag(placed, "Later")
    box.learn().drag(placed, "INBOX")
    box.file(flagged).rename(f"{box.file(flagged)}F")
    box.tell(f"always INBOX: from:{firms.BANK}")
    box.confirmed("suggest")
    assert box.where(placed) == box.where(flagged) == ["INBOX"] and "Bank" not in box.names()
    assert len(box.held_in("Promotions")) == EACH - 2


def test_a_stream_goes_where_the_user_keeps_it_and_undo_leaves_that_folder(pile):
    box = pile.box
    for _ in range(3):
        box.put("Shops/Faro", pile.firms.ad(), days_ago=30)
    box.folder("newsletters")
    box.confirmed("suggest")
    assert (sizes(box)["Shops/Faro"], sizes(box)["newsletters"]) == (EACH + 3, EACH)
    box.tell("undo")
    assert sizes(box) == {"INBOX": 5 * EACH, "Shops/Faro": 3, "newsletters": 0}


def test_no_mail_is_proposed_for_a_folder_that_discards(pile):
    pile.box.folder("Promotions")
    confirm = code_in(pile.box.tell("suggest"))
    pile.box.confirmed("discard Promotions")
    assert "discards its mail" in pile.box.refusal(confirm)
    assert "Promotions" not in pile.box.tell("suggest")


@pytest.mark.parametrize("name", ["Trash", "INBOX", "../../x", "cur", "Sent Items", "?!"])
def test_a_sender_cannot_choose_a_special_folder_or_a_path(home, name):
    box, bank = home.box(), firms.Firms()
    for _ in range(EACH):
        box.put("INBOX", bank.payment().replace(b"From: ", f'From: "{name}" '.encode()))
    box.confirmed("suggest")
    assert box.names() in (["INBOX", "Notifications"], ["INBOX", "x"], ["INBOX", "Bank"])


def test_undo_keeps_a_folder_that_the_user_has_put_mail_in(pile):
    box, own = pile.box, pile.mail["INBOX"][0]
    box.confirmed("suggest")
    box.drag(own, "Bank")
    assert "Bank stays, since it holds other mail" in box.tell("undo 2")
    assert sizes(box) == {"INBOX": 5 * EACH - 1, "Bank": 1} and box.subscribed() == ["Bank"]


def test_undo_in_the_same_mail_makes_nothing(pile):
    pile.box.tell(code_in(pile.box.tell("suggest")) + "\nundo")
    assert sizes(pile.box.learn()) == {"INBOX": 5 * EACH}


def test_a_folder_that_cannot_be_made_leaves_its_mail_and_says_so(pile, monkeypatch):
    create = Maildir.create

    def all_but_one(mailbox, name):
        if name == "Bank":
            raise PermissionError("no")
        return create(mailbox, name)

    monkeypatch.setattr(Maildir, "create", all_but_one)
    assert "Bank: none, since the server did not make" in pile.box.confirmed("suggest")
    assert sizes(pile.box)["INBOX"] == 2 * EACH
    assert pile.box.labels(pile.mail["Bank"][0]) == {"INBOX": Origin.FOUND}


def test_on_trial_it_only_shows(pile):
    confirm = code_in(pile.box.tell("suggest"))
    pile.box.home.configure(sorting={"trial": True})
    reply = pile.box.tell("suggest")
    assert "Promotions" in reply and "confirm" not in reply.lower()
    assert "on trial" in pile.box.refusal(confirm) and pile.box.names() == ["INBOX"]


def test_with_no_streams_it_says_so(home):
    box = home.box().fill(filed={"personal": "INBOX"})
    assert "No list, newsletter or notification" in box.tell("suggest")


@pytest.mark.parametrize("undoing", [False, True])
def test_a_crash_at_any_point_loses_nothing_and_the_rest_follows(pile, tmp_path_factory, undoing):
    box, root, kept = pile.box, pile.box.home.root, tmp_path_factory.mktemp("kept")
    command = code_in(box.tell("suggest\ndrop weavers, Newsletters"))
    unsorted, sorted_ = sizes(box), {"INBOX": 3 * EACH, "Bank": EACH, "Promotions": EACH}
    if undoing:
        box.tell(command)
        command = "undo"
    shutil.copytree(root, kept / "home")

    def run(die_at=None):
        for part in ("mail", "state"):
            shutil.rmtree(root / part)
            shutil.copytree(kept / "home" / part, root / part)
        box.learn()
        return crashes.run(lambda: box.tell(command), die_at)

    calls, ends = run(), []
    for step in range(1, 12):
        run(calls * step // 12)
        ends.append(sizes(box.learn()))
        is_sorted = ends[-1] == sorted_
        assert is_sorted or ends[-1] == unsorted
        assert box.history() == (["suggest"] if is_sorted else [])
        assert box.subscribed() == (["Bank", "Promotions"] if is_sorted else [])
        assert box.verdict(pile.firms.ad()).folder == ("Promotions" if is_sorted else "INBOX")
    assert ends.count(unsorted if undoing else sorted_) > 3


def test_a_firm_with_two_addresses_is_named_once(home):
    box, bank = home.box(), firms.Firms()
    for address in (b"alerts@", b"notices@"):
        for _ in range(EACH):
            box.put("INBOX", bank.payment().replace(b"alerts@", address))
    [*_, outcome] = box.outcomes("suggest")
    [suggestion] = getattr(outcome, "would", [outcome])
    assert [one.sources for one in suggestion.proposals] == [[("Bank", 2 * EACH)]]
