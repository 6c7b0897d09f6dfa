"""Write the part of a reply that says what a command changed."""

from collections import Counter

from mailsort.commands import outcomes
from mailsort.commands.outcomes import KeywordState
from mailsort.feedback.language.folder_names import quoted
from mailsort.feedback.language.periods import period
from mailsort.feedback.replies.page import Page, count, faint, strong, title
from mailsort.feedback.replies.wording.general import word
from mailsort.learn.keywords import Weighed
from mailsort.learn.preferences import Digest, ProfileKind, Vote
from mailsort.sync import moves
from mailsort.verdict import percent

_DIGESTS: dict[Digest, str] = {
    "unread": "a digest only when filed mail has lain unread for a day",
    "daily": "a daily digest",
    "weekly": "a weekly digest",
    "off": "no digest",
}
_MESSAGES_SHOWN = 10
# By the greatest weight of each. `more` and `less` go from one to the next.
_HINTS = {0.4: "slight", 0.8: "modest", 1.2: "fair", 1.6: "strong", 2.0: "very strong"}
_OF_ANOTHER_RULE = {
    "replaced": "This replaces the rule",
    "removed": "The rule is removed",
    "stays": "This rule stays",
    "wins": "Where this rule fits too, it wins",
}


@word.register
def _rule(outcome: outcomes.RuleChanged, page: Page) -> None:
    rule = outcome.rule
    if outcome.how == "made":
        when = "always" if rule.always else "never"
        page.say(f"Mail with {rule.condition} {when} goes to {outcome.folder}.")
    else:
        page.say(f"{_OF_ANOTHER_RULE[outcome.how]}: {rule.said(outcome.folder)}")


@word.register
def _blocked(outcome: outcomes.Blocked, page: Page) -> None:
    senders = " and ".join(sender.text for sender in outcome.senders)
    made = ", which mailsort makes for you" if outcome.is_new else ""
    page.say(f"New mail from {senders} goes to {outcome.folder}{made}. The sender is not told.")


@word.register
def _unblocked(outcome: outcomes.Unblocked, page: Page) -> None:
    senders = " and ".join(sender.text for sender in outcome.senders)
    page.say(f"New mail from {senders} is sorted as usual. What is in {outcome.folder} stays.")


@word.register
def _matches_names(outcome: outcomes.MatchesNames, page: Page) -> None:
    page.say(
        strong(f"{' & '.join(map(str, outcome.keywords))} also matches the display name"),
        ", which anyone can choose. A whole address, like from:someone@example.net, is safer.",
    )


@word.register
def _keywords(outcome: outcomes.KeywordsChanged, page: Page) -> None:
    folder, offers = outcome.folder, []
    for state in outcome.keywords:
        keyword = state.vote.keyword
        if outcome.profile:
            said = _in_profile(state, outcome.profile, folder)
        elif state.weighed:
            said = _weighed(state.weighed, folder)
            if state.weighed.is_overruled:
                offers.append(f"always {folder}: {keyword}")
            elif state.weighed.is_untried:
                said += _untried(folder, outcome.can_try_words)
        else:
            said = _unweighed(state.vote, folder)
        page.item(strong(str(keyword)), f" {said}")
    if outcome.can_step and not (page.is_preview or outcome.profile):
        listed = ", ".join(str(state.vote.keyword) for state in outcome.keywords)
        offers += [f"{verb} {folder}: {listed}" for verb in ("more", "less")]
    page.offer(*offers)


def _in_profile(state: KeywordState, kind: ProfileKind, folder: str) -> str:
    place = f"in your {kind} profile for {folder}"
    if not state.is_in_profile:
        return f"is no longer {place}." if state.was_in_profile else f"is not {place}."
    if kind != "linear" and state.vote.weight not in (0, 1):
        return f"is {place}. That profile has no weights, so it counts like any other term."
    return f"is {place}."


def _hint(vote: Vote) -> str:
    return f"a {next(name for most, name in _HINTS.items() if vote.weight <= most)} hint"


def _weighed(known: Weighed, folder: str) -> str:
    weight = f"is {_hint(known.vote)} for {folder}"
    if not known.outside or known.trust >= 1:
        return f"{weight}."
    evidence = f"you keep {count(known.inside)} with it there, and {known.outside:,} elsewhere"
    if not known.is_overruled:
        return f"{weight}, weakened because {evidence}."
    return (
        f"counts for little in {folder}, as your mailbox overrules it: {evidence}. An always rule"
        " cannot be overruled."
    )


def _untried(folder: str, can_try_words: bool) -> str:
    until = f" Until {folder} holds mail with it, this word alone"
    if can_try_words:
        return f"{until} must be in the subject to move mail from people you know."
    return (
        f"{until} moves only bulk mail, and mail whose subject is little else. Drag one such"
        " message there, or add a second keyword."
    )


def _unweighed(vote: Vote, folder: str) -> str:
    if vote.weight:
        return f"is {_hint(vote)} in picking unfiled mail to teach {folder}."
    if not vote.learned:
        return f"no longer counts for {folder}."
    share = "half of " if vote.learned < 1 else ""
    return f"counts for {folder} by {share}what your mail has taught, and no more."


@word.register
def _action(outcome: outcomes.ActionSet, page: Page) -> None:
    if not outcome.action:
        fate = "is kept there, and neither forwarded nor discarded"
    elif outcome.action.kind == "forward":
        fate = f"is also forwarded to {outcome.action.address}. You keep a copy"
    else:
        gone = "deleted for good" if outcome.deletes_for_good else "put in Trash, marked as read,"
        sure = percent(outcome.discard_threshold)
        fate = (
            f"is {gone} if it is of a kind that you have left there, and mailsort is {sure} sure."
            " Any other is only filed"
        )
    page.say(f"New mail for {outcome.folder} {fate}.")
    if old := outcome.replaced:
        page.say(
            f"It is no longer {f'forwarded to {old.address}' if old.address else 'discarded'}."
        )


@word.register
def _would_discard(outcome: outcomes.WouldDiscard, page: Page) -> None:
    page.say(
        f"Of the newest {count(outcome.tried)} in {outcome.folder}, it would have discarded"
        f" {len(outcome.own):,}{':' if outcome.own else '.'}"
    )
    for message in outcome.own[:_MESSAGES_SHOWN]:
        page.item(title(message.subject), faint(f" from {message.sender}"))
    page.more(len(outcome.own), _MESSAGES_SHOWN)
    if elsewhere := outcome.from_elsewhere:
        page.say(strong(f"It would also have discarded {count(len(elsewhere))} from elsewhere:"))
        for message, folder in elsewhere[:_MESSAGES_SHOWN]:
            page.item(title(message.subject), faint(f" from {message.sender}, in {folder}"))
        page.more(len(elsewhere), _MESSAGES_SHOWN)


@word.register
def _decider(outcome: outcomes.DeciderSet, page: Page) -> None:
    if not outcome.profile:
        page.say("The default model decides.")
        return
    page.say(f"Your {outcome.profile} profile decides. It goes on learning from your drags.")
    page.say("It goes by its terms alone, so it files more mail, and is wrong more often.")
    if not page.is_preview:
        page.offer("profile")


@word.register
def _junk(outcome: outcomes.JunkSet, page: Page) -> None:
    if outcome.is_discarded:
        page.say("mailsort still learns Junk in full, since you discard it. keep Junk ends that.")
    elif outcome.learns:
        page.say("Mail that is like your Junk is filed there. Look in Junk now and then.")
    else:
        page.say("Junk is left to the spam filter, and to your own drags and rules.")


@word.register
def _digest(outcome: outcomes.DigestSet, page: Page) -> None:
    page.say(f"You get {_DIGESTS[outcome.how_often]}.")


@word.register
def _pause(outcome: outcomes.PauseSet, page: Page) -> None:
    if outcome.paused:
        page.say("All new mail stays in INBOX until you send resume. Drags still teach.")
    elif outcome.is_on_trial:
        page.say("mailsort is still on trial here, and moves nothing.")
        page.offer(*["start"] if outcome.may_start and not page.is_preview else [])
    elif outcome.folders:
        names = " and ".join(outcome.folders)
        page.say(f"New mail for {names} stays in INBOX until you resume it. The rest is sorted.")
    else:
        page.say("New mail is sorted.")
    if not page.is_preview:
        each = [f"resume {quoted(folder)}" for folder in outcome.folders]
        page.offer(*["resume"] if outcome.paused else each)


@word.register
def _caution(outcome: outcomes.CautionSet, page: Page) -> None:
    sure = percent(outcome.threshold)
    page.say(f"With {outcome.level} caution, mailsort files a message once it is {sure} sure.")
    if outcome.profile:
        page.say(f"That counts after use default. Your {outcome.profile} profile has no caution.")


@word.register
def _tidy(outcome: outcomes.TidySet, page: Page) -> None:
    if outcome.after is None:
        page.say("Mail that you have read stays in INBOX.")
        return
    page.say(
        f"Mail that you read and leave in INBOX is filed {period(outcome.after)} later, if mailsort"
        " knows its folder. What you have flagged, or dragged there, stays."
    )
    if outcome.waits:
        page.say("That begins once mailsort sorts your mail again.")


@word.register
def _tidy_due(outcome: outcomes.TidyDue, page: Page) -> None:
    page.say(f"Due already: {count(outcome.messages)}. recent lists what is moved.")


@word.register
def _belongs(outcome: outcomes.Belongs, page: Page) -> None:
    page.say(f"{page.label(outcome.message)} belongs in ", strong(outcome.folder), ".")


@word.register
def _next_like_it(outcome: outcomes.NextLikeIt, page: Page) -> None:
    goes, rule = outcome.verdict.folder, outcome.rule
    where = "stays in INBOX" if goes == "INBOX" else f"goes to {goes}"
    if goes == outcome.folder:
        page.say(f"The next one like it {where}.")
    elif rule:
        page.say(f"The next one like it still {where}, by your rule {rule.said(goes)}")
        page.offer(f"always {outcome.folder}: {rule.condition}")
    else:
        page.say(f"For now, the next one like it {where}. A rule would settle it.")
        if outcome.sender:
            page.offer(f"always {outcome.folder}: {outcome.sender}")


@word.register
def _new_address(outcome: outcomes.NewAddress, page: Page) -> None:
    if not outcome.address:
        page.say("You get another address for commands, and the old one stops working.")
        return
    page.say("Your address for commands is now ", strong(outcome.address))
    page.say(faint("The old one is gone for good, and links in earlier replies no longer work."))


@word.register
def _forgotten(outcome: outcomes.Forgotten, page: Page) -> None:
    page.say(f"{page.label(outcome.message)} teaches nothing, unless you drag it again.")


@word.register
def _sweep_plan(outcome: outcomes.SweepPlan, page: Page) -> None:
    if outcome.looked_at:
        page.say(faint(f"Only the newest {outcome.looked_at:,} messages in INBOX were looked at."))
    if not outcome.plan:
        where = f" in {outcome.only}" if outcome.only else ""
        page.say(f"mailsort is not sure enough about anything in INBOX to file it{where}.")
        return
    for folder, messages in outcome.plan.items():
        page.say(f"{count(len(messages))} would go to ", strong(folder), ":")
        for message in messages[:_MESSAGES_SHOWN]:
            page.item(title(message.subject), faint(f" from {message.sender}"))
        page.more(len(messages), _MESSAGES_SHOWN)
    page.say("Nothing has moved yet.")


@word.register
def _moves(outcome: outcomes.Moves, page: Page) -> None:
    done = sum(act.state == "done" for act in outcome.acts)
    owed = sum(act.state == "owed" for act in outcome.acts)
    if owed:
        page.say(f"mailsort has begun to move {count(done + owed)} to {outcome.to}.")
    elif outcome.kind == "sweep":
        page.say(f"Filed {count(done)}.")
    elif outcome.kind == "return":
        page.say(f"Put {count(done)} back in {outcome.to}.")
    elif done:
        page.say(f"Moved {count(done)} to {outcome.to}.")
    kept = Counter(act.reason for act in outcome.acts if act.reason in moves.USERS_OWN_REASONS)
    for reason, number in kept.items():
        page.say(f"Left alone: {count(number)}, as {reason if number == 1 else _of_many(reason)}.")
    if stuck := len(outcome.acts) - done - owed - kept.total():
        page.say(f"{count(stuck)} could not be moved.")
    if skipped := outcome.planned - len(outcome.acts):
        page.say(f"Left alone: {count(skipped)}, for which the plan no longer holds.")


def _of_many(reason: str) -> str:
    return reason.replace(" it", " them")
