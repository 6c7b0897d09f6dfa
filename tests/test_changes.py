"""Typed commands, with no text: who may change things, and what confirm and undo then do."""

import ast
import random
import re
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest

from mailsort import commands as package
from mailsort.commands import command as commands
from mailsort.commands import holding, outcomes, policy
from mailsort.commands.change import Change
from mailsort.commands.context import Context
from mailsort.commands.refusals import Outdated, Refused
from mailsort.feedback.language.spelling import line_of
from mailsort.feedback.language.verbs import REPORTS, VERBS
from mailsort.learn.preferences import Rule
from mailsort.mail.keyword import Keyword
from mailsort.sync import synced
from tests.support import mail
from tests.support.changes import KINDS, MAP, Steered, code_in

ALWAYS_HELD = {commands.Discard, commands.Sweep, commands.Suggest}
HELD = {
    policy.ADMIN: ALWAYS_HELD,
    policy.SECRET: {*ALWAYS_HELD, commands.Forward},
    policy.LOGIN: set(KINDS),
    "a front end that is yet to be written": set(KINDS),
}


@pytest.fixture
def user(home):
    return Steered(home)


def made(user, command):
    if code := code_in(user.run(policy.ADMIN, command)):
        user.run(policy.ADMIN, commands.Confirm(code))


def test_the_kinds_of_change_cover_every_verb_that_is_no_report(user):
    names = {id: name for name, id in user.ids.items()}
    verbs = {line_of(command, names).split()[0] for command in user.commands().values()}
    assert set(user.commands()) == set(KINDS)
    assert set(VERBS) - {*REPORTS} - verbs == {"never", "confirm", "cancel", "drop", "rename"}


@pytest.mark.parametrize("asker", HELD)
def test_each_change_is_made_or_held_by_what_its_asker_has_proved(user, asker):
    for kind, command in user.commands().items():
        before = user.state()
        code = code_in(user.run(asker, command))
        assert (bool(code), user.state() == before) == (kind in HELD[asker],) * 2, kind
        if code:
            user.run(asker, commands.Confirm(code))
        assert user.state() != before, kind
        if kind is commands.Undo:
            made(user, commands.Pause(user.ids["Choir"]))
        elif kind is not commands.NewAddress:
            made(user, commands.Undo())


def test_a_command_that_the_policy_does_not_name_is_held(user):
    class Novel(commands.Command, frozen=True):
        pass

    no_harm = outcomes.Panel(*[outcomes.Tally(9, 0, 0, 0)] * 2, [], [], None)
    assert policy.hold(Change(Novel()), policy.ADMIN, lambda: no_harm)
    assert not policy.hold(Change(commands.Pause()), policy.ADMIN, lambda: no_harm)


@pytest.mark.back_ends("maildir", "dovecot")
def test_undo_restores_the_state_exactly_after_each_kind_of_change(user):
    before = user.state()
    for kind, command in user.commands().items():
        if kind not in (commands.Undo, commands.NewAddress):
            made(user, command)
            assert user.state() != before, kind
            made(user, commands.Undo())
            assert user.state() == before, kind


def test_undo_never_brings_back_a_secret_address(user):
    made(user, commands.NewAddress())
    secret = user.state()["secret"]
    made(user, commands.Undo(99))
    assert user.state()["secret"] == secret


def test_held_changes_build_on_each_other_and_are_confirmed_all_or_none(user):
    travel, before = user.ids["Travel"], user.state()
    asked = [commands.RaiseKeywords(travel, (MAP,))] * 2
    code = code_in(user.run(policy.LOGIN, commands.SetCaution("low"), *asked))
    made(user, commands.LowerKeywords(travel, (MAP,)))
    with pytest.raises(Refused):
        user.run(policy.LOGIN, commands.Confirm(code))
    made(user, commands.Undo())
    assert user.state() == before
    user.run(policy.LOGIN, commands.Confirm(code))
    now = user.state()["preferences"]
    assert (now.caution, now.vote(travel, MAP).weight) == ("low", 1.8)


def test_changes_that_have_nothing_to_do_with_each_other_can_be_confirmed_in_any_order(user):
    every = user.commands()
    kinds = (commands.Discard, commands.Block, commands.AddKeywords, commands.SetDigest)
    codes = [code_in(user.run(policy.LOGIN, every[kind])) for kind in kinds]
    user.box.drag(user.ladder, "Travel")
    for code in reversed(codes):
        user.run(policy.LOGIN, commands.Confirm(code))
    assert len(user.state()["history"]) == 5 + 1 + len(kinds)


class Meanwhile:
    """What may happen between a preview and its confirmation."""

    def __init__(self, user, rng):
        self.user, self.box, self.rng = user, user.box, rng
        self.commands = user.commands()

    def something(self):
        self.rng.choice([self.drag, self.swap_names, self.deliver, *[self.command] * 3])()

    def folders(self):
        return sorted(set(self.box.names()) - {"INBOX", "Junk", "Work/Project"})

    def drag(self):
        raw = self.rng.choice([self.user.ladder, *sorted(self.box.held_in("INBOX"))[:2]])
        self.box.drag(raw, self.rng.choice([*self.folders(), "INBOX"]))

    def swap_names(self):
        one, other = self.rng.sample(self.folders(), 2)
        for old, new in ((one, "Spare"), (other, one), ("Spare", other)):
            self.box.rename(old, new)

    def deliver(self):
        self.box.deliver(mail.of_kind(self.rng.choice(["invoice", "travel", "personal"])))

    def command(self):
        rival = Rule(self.user.ids["Invoices"], True, (Keyword("subject", "voucher"),))
        rivals = [commands.MakeRule(rival), commands.Keep(self.user.ids["Travel"])]
        with suppress(Refused):
            made(self.user, self.rng.choice([*self.commands.values(), *rivals * 3]))


def difference(before, after):
    """Of the keywords, rules and actions; of the places of mail; and the steps that were undone."""
    old, new = (
        {*p.votes, *p.rules, *p.actions} for p in (before["preferences"], after["preferences"])
    )
    was, now = (
        {(one, id) for id, held in state["mail"].items() for one in held}
        for state in (before, after)
    )
    names = {id: name for id, (name, _) in after["folders"].items()}
    return (
        {(item, item in new, names.get(item.folder)) for item in old ^ new},
        {(identity, names[id]) for identity, id in now - was},
        set(before["history"]) - set(after["history"]),
    )


def on_the_spot(user, command, tmp_path_factory):
    """What a command does if it is confirmed at once. That is tried on a copy."""
    copy = user.copy_to(tmp_path_factory.mktemp("copy"))
    before = copy.state()
    made(copy, command)
    return difference(before, copy.state())


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_meanwhile_the_change_is_the_one_shown_or_is_refused(
    user, seed, tmp_path_factory
):
    rng, fates = random.Random(seed), set()
    for kind in rng.sample(KINDS, len(KINDS)):
        one = user.copy_to(tmp_path_factory.mktemp("user"))
        meanwhile = Meanwhile(one, rng)
        command = meanwhile.commands[kind]
        items, moves, undone = on_the_spot(one, command, tmp_path_factory)
        code = code_in(one.run(policy.LOGIN, command))
        for _ in range(rng.randrange(1, 4)):
            meanwhile.something()
        before = one.state()
        try:
            one.run(policy.LOGIN, commands.Confirm(code))
        except Refused as refused:
            fates.add(type(refused.refusal))
            assert one.state() == before, kind
            continue
        fates.add("made")
        found = difference(before, one.state())
        assert (found[0], found[2]) == (items, undone), kind
        # A plan for many messages leaves out those that the user has placed since.
        assert found[1] <= moves if kind in ALWAYS_HELD else found[1] == moves, kind
    assert fates >= {"made", Outdated}


def test_a_held_change_of_each_kind_is_read_back_as_it_was_stored(user):
    codes = [code_in(user.run(policy.LOGIN, command)) for command in user.commands().values()]
    with synced(user.box.home.config, user.box.user, user.box.now) as account:
        for code in codes:
            stored = account.ledger.held.get(code)
            assert msgspec.json.encode(holding.get(Context(account), code)) == stored


def test_the_commands_package_has_no_sentence_but_in_its_docstrings():
    for path in Path(package.__file__).parent.rglob("*.py"):
        tree = ast.parse(path.read_text())
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in set(ast.walk(tree)) - docstrings:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert not re.search(r"(\w+ ){3}|[A-Z][a-z]+ (?!\|)", node.value), (
                    path,
                    node.value,
                )
