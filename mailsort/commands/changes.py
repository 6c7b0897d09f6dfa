"""The commands that change a user's preferences. Each is one lesson, which `undo` takes back."""

from collections.abc import Callable
from typing import cast

from msgspec.structs import replace

from mailsort import limits
from mailsort.commands import verbs
from mailsort.commands.desk import Desk
from mailsort.commands.language import Command
from mailsort.commands.refused import Refused
from mailsort.feedback.replies.page import count
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Folder
from mailsort.learn.preferences import Action, Digest, Preferences, ProfileKind, Rule, Vote
from mailsort.learn.profiles import learning
from mailsort.state import users
from mailsort.state.ledger.lessons import Before
from mailsort.verdict import percent

_STEP = 0.4
_LEARNED_STEP = 0.5


def apply(desk: Desk, command: Command) -> None:
    before = desk.ledger.preferences
    after = CHANGES[command.verb](desk, command, before)
    if len(after.votes) + len(after.rules) > limits.KEYWORDS_PER_USER:
        raise Refused(f"You may have {limits.KEYWORDS_PER_USER:,} keywords and rules.", "keywords")
    desk.ledger.preferences = after
    desk.ledger.lessons.add(desk.now, str(command), Before(preferences=before))


def _folder(command: Command) -> Folder:
    assert command.folder
    return command.folder


def _vote(desk: Desk, command: Command, preferences: Preferences) -> Preferences:
    folder = _folder(command)
    for keyword, weight in zip(command.keywords, command.weights, strict=True):
        old = preferences.vote(folder.id, keyword)
        if command.verb == "remove":
            gone = [r for r in preferences.rules if r.folder == folder.id and keyword in r.keywords]
            for rule in gone:
                desk.page.say(f"The rule is removed: {rule.said(folder.name)}")
            kept = tuple(rule for rule in preferences.rules if rule not in gone)
            for rule in kept:
                if rule.folder == folder.id and keyword.text in rule.condition:
                    desk.page.say(f"This rule stays: {rule.said(folder.name)}")
            preferences = replace(preferences, rules=kept)
        new = _voted(command.verb, old, weight)
        is_edit = bool(new.weight and preferences.profile)
        preferences = preferences.with_vote(replace(new, in_profile=is_edit))
    return preferences


def _voted(verb: str, old: Vote, weight: float | None) -> Vote:
    """`less` takes back what was added, and then what was learned. `more` retraces it."""
    match verb:
        case "remove":
            return replace(old, weight=0.0, learned=0.0)
        case "more" if old.learned < 1:
            return replace(old, learned=old.learned + _LEARNED_STEP)
        case "more":
            return replace(old, weight=min(round(old.weight + _STEP, 2), 2.0))
        case "less" if old.weight:
            return replace(old, weight=max(round(old.weight - _STEP, 2), 0.0))
        case "less":
            return replace(old, learned=max(old.learned - _LEARNED_STEP, 0.0))
    weight = (old.weight or 1.0) if weight is None else weight
    return replace(old, weight=weight, learned=1.0 if weight else old.learned)


def _rule(desk: Desk, command: Command, preferences: Preferences) -> Preferences:
    folder, always = _folder(command), command.verb == "always"
    if folder.id == INBOX and not always:
        raise Refused("Mail must be able to stay in INBOX. Say with `always` where it should go.")
    rule = Rule(folder.id, always, command.keywords)
    kept = []
    for other in preferences.rules:
        rivals = other.folder == folder.id or (always and other.always)
        if not (rivals and set(other.keywords) == set(rule.keywords)):
            kept.append(other)
        elif other != rule:
            desk.page.say(f"This replaces the rule: {other.said(desk.names[other.folder])}")
    desk.page.say(f"Mail with {rule.condition} {command.verb} goes to {folder.name}.")
    for other in kept:
        if always and not other.always and other.folder == folder.id:
            desk.page.say(f"Where this rule fits too, it wins: {other.said(folder.name)}")
    return replace(preferences, rules=(*kept, rule))


def _act(desk: Desk, command: Command, preferences: Preferences) -> Preferences:
    folder, sorting = _folder(command), desk.config.sorting
    actions = tuple(action for action in preferences.actions if action.folder != folder.id)
    if command.verb == "forward":
        _check_forward(desk, folder, command.text)
        actions += (Action(folder.id, "forward", command.text),)
        outcome = f"is also forwarded to {command.text}. You keep a copy"
    elif command.verb == "discard":
        if folder.id == INBOX:
            raise Refused("INBOX cannot discard. Drag unwanted mail to a folder, and discard that.")
        actions += (Action(folder.id, "discard"),)
        fate = "deleted for good" if sorting.delete_discards else "put in Trash, marked as read,"
        sure = percent(sorting.discard_threshold)
        outcome = f"is {fate} when mailsort is {sure} sure. When it is less sure, it only files it"
    else:
        outcome = "is kept there, and neither forwarded nor discarded"
    desk.page.say(f"New mail for {folder.name} {outcome}.")
    if (old := preferences.action(folder.id)) and old not in actions and command.verb != "keep":
        desk.page.say(
            f"It is no longer {f'forwarded to {old.address}' if old.address else 'discarded'}."
        )
    return replace(preferences, actions=actions)


def _check_forward(desk: Desk, folder: Folder, address: str) -> None:
    config = desk.config
    if folder.kind == "junk":
        raise Refused("Junk is never forwarded: other servers would take this one for a spammer.")
    if not config.forward.allows(address):
        allowed = ", ".join(config.forward.allowed_domains) or "no domain"
        raise Refused(f"This server forwards to {allowed} only.")
    is_own = users.named(config, users.split_tag(config, address)[0]) == desk.user
    if is_own or users.is_feedback(config, address):
        raise Refused(f"Mail forwarded to {address} would come straight back.")


def _use(desk: Desk, command: Command, preferences: Preferences) -> Preferences:
    if command.text == "default":
        desk.page.say("The default model decides.")
        return replace(preferences, profile=None)
    require_enough_for_a_profile(desk)
    desk.page.say(f"Your {command.text} profile decides. It goes on learning from your drags.")
    desk.page.offer("profile")
    return replace(preferences, profile=cast(ProfileKind, command.text))


def require_enough_for_a_profile(desk: Desk) -> None:
    if short := learning.shortage([example for example, _ in desk.foresight.training.filed]):
        raise Refused(
            f"A profile needs {learning.LEAST_EXAMPLES} examples in each of two folders, and INBOX"
            f" may be one. File {count(short, 'more message')} first."
        )


def _digest(desk: Desk, command: Command, preferences: Preferences) -> Preferences:
    if command.text != "off" and not desk.config.feedback_address:
        raise Refused("A digest needs a feedback_address in the server's config.")
    if preferences.digest == "off":
        desk.ledger.meta.set("digested", desk.now)
    desk.page.say(f"You get {'no' if command.text == 'off' else 'a ' + command.text} digest.")
    return replace(preferences, digest=cast(Digest, command.text))


def _pause(desk: Desk, command: Command, preferences: Preferences) -> Preferences:
    paused = command.verb == "pause"
    until = "All new mail stays in INBOX until you send resume. Drags still teach."
    desk.page.say(until if paused else "New mail is sorted.")
    return replace(preferences, paused=paused)


CHANGES: dict[str, Callable[[Desk, Command, Preferences], Preferences]] = {
    **dict.fromkeys(verbs.VOTES, _vote),
    **dict.fromkeys(verbs.RULES, _rule),
    **dict.fromkeys(("forward", "discard", "keep"), _act),
    **dict.fromkeys(("pause", "resume"), _pause),
    "use": _use,
    "digest": _digest,
}
