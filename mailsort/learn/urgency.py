"""Keep urgent mail in INBOX, such as a sign-in code or a failed payment.

The language model rates how urgent a message sounds. The threshold is low for mail that is unusual
for its sender, and high for mail like that which the user has filed from them.
"""

from dataclasses import replace

from mailsort.errors import NoLanguageModel
from mailsort.learn import phrases
from mailsort.learn.case import Case, Choice
from mailsort.learn.novelty import Standing
from mailsort.mail.terms import View
from mailsort.mail.words import words
from mailsort.meaning.weights import NEEDS
from mailsort.verdict import Meaning

# The urgency from which mail stays in INBOX. Chosen on tests/households/tuning.
IF_NEW, IF_USUAL, IF_TWIN = 0.1, 0.3, 0.75
# Users file these once they have used them, so a filed twin settles less.
_FILED_AFTER_USE, _IF_TWIN_OF_THOSE = ("code", "security"), 0.5
_WORDS = (View.SUBJECT, View.WORD)
_WORDS_IN_ORDER = (*_WORDS, View.PAIR)  # "was not paid" has no word that a receipt lacks


def urgent(case: Case, choice: Choice) -> Choice | None:
    if not case.reader or not _is_worth_reading(case, choice.best):
        return None
    try:
        meaning = case.meaning()
    except NoLanguageModel as error:
        return replace(choice, basis="unsorted", detail=str(error))
    if not meaning or meaning.urgency < IF_NEW:
        return None
    if meaning.need in case.filter.setup.read.needs_filed.get(case.folder(choice.best).id, ()):
        return None
    if not is_urgent(meaning, _standing(case, choice)):
        return None
    return replace(choice, basis="urgent", detail=meaning.need)


def is_urgent(meaning: Meaning, standing: Standing) -> bool:
    if standing == "twin":
        is_used_first = meaning.need in _FILED_AFTER_USE
        return meaning.urgency >= (_IF_TWIN_OF_THOSE if is_used_first else IF_TWIN)
    return meaning.urgency >= (IF_NEW if standing == "new" else IF_USUAL)


def _standing(case: Case, choice: Choice) -> Standing:
    if choice.basis == "kind":
        return "new"
    found = case.scores.standing(choice.best)
    if found == "twin" or case.scores.is_near_copy_among(
        case.filter.model.label == choice.best, _WORDS
    ):
        return "usual" if phrases.URGENT.are_in(words(case.mail.subject)) else "twin"
    return "usual" if found == "new" and not case.scores.is_a_firms else found  # people vary


def _is_worth_reading(case: Case, folder: int) -> bool:
    setup, id = case.filter.setup, case.folder(folder).id
    if case.mail.spam or setup.read.needs_filed.get(id) == NEEDS:
        return False
    action = setup.preferences.action(id)
    if case.scores.is_from_a_discussion(folder) and not (action and action.kind == "discard"):
        return False
    return not case.scores.is_near_copy_among(case.filter.is_routine, _WORDS_IN_ORDER)
