"""List the terms that the model has learned for a folder, for the `keywords` command.

Only terms that would make sense to a person are listed.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csc_array

from mailsort.learn.model import Array, Model
from mailsort.learn.profiles import credible
from mailsort.learn.profiles.terms import Terms
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message
from mailsort.mail.terms import View, key
from mailsort.mail.words import written

_EXAMPLES_READ = 60  # so that it takes the same time for any folder
_VIEWS = {"from": [View.SENDER], "to": [View.CORRESPONDENT], "list": [View.LIST]}


def learned(
    model: Model, folder: int, most: int, example: Callable[[int], Message]
) -> dict[Keyword, float]:
    """Credible terms that add most to the scores of the folder's own mail, each with its worth.

    The model holds only hashes, so the terms are read from examples, spread over the folder.
    """
    rows = np.flatnonzero(model.label == folder)
    spread = rows[:: -max(-(-len(rows) // _EXAMPLES_READ), 1)]
    messages = [one for one in map(example, spread.tolist()) if not one.is_dropped]
    if not messages:
        return {}
    candidates = _candidates(messages, least=1 if len(spread) == len(rows) else 2)
    worth = _worth(model, folder, candidates)
    terms: dict[Keyword, float] = {}
    for index in np.argsort(-worth, kind="stable").tolist():
        if worth[index] <= 0 or len(terms) == most:
            break
        if not _is_everywhere(model, candidates[index]):
            terms[candidates[index]] = float(worth[index])
    return terms


def _candidates(messages: Sequence[Message], least: int) -> list[Keyword]:
    """With any address to which most of the mail was written, such as a club's."""
    terms = Terms(messages, pairs=True, fields=True, least=least)
    columns = terms.credible(is_everywhere=np.zeros(len(terms.holders), bool))
    recipients = Counter(address for message in messages for address in message.recipients)
    usual = [Keyword("to", to) for to, count in recipients.items() if 2 * count > len(messages)]
    return [*map(terms.keyword, columns.tolist()), *usual]


def _keys(term: Keyword) -> list[int]:
    of_text = [View.PAIR] if " " in term.text else [View.WORD, View.SUBJECT]
    return [key(view, term.text) for view in _VIEWS.get(term.field, of_text)]


def _worth(model: Model, folder: int, terms: Sequence[Keyword]) -> Array:
    """What each adds to the folder's scores, times the share of its mail that is in the folder."""
    pairs = [(index, one) for index, term in enumerate(terms) for one in _keys(term)]
    owners, keys = np.array(pairs, np.int64).reshape(-1, 2).T
    places = model.keys.searchsorted(keys.astype(model.keys.dtype))
    is_known = model.keys.take(places, mode="clip") == keys
    shape = len(model.label), len(model.keys)
    index = csc_array((model.values, model.rows, model.starts), shape=shape)
    values = index[:, places[is_known]].T.astype(np.float32)
    inside = (model.label == folder).astype(np.float32)
    share_inside = (values.sign() @ inside) / np.diff(values.indptr)
    worth = (values @ model.pull[folder]) * (values @ inside) * share_inside
    return np.bincount(owners[is_known], worth, len(terms))


def _is_everywhere(model: Model, term: Keyword) -> bool:
    """Or one of its words is."""
    is_phrase = not term.field and " " in written(term.text)
    parts = [term, *(Keyword("", word) for word in term.text.split() if is_phrase)]
    folders = (model.label[model.holders_of(_keys(part)[0])] for part in parts)
    holders = np.array([np.bincount(one, minlength=model.folder_count) for one in folders])
    lengths = np.array([sum(map(credible.letters, part.text.split())) for part in parts])
    return bool(credible.is_everywhere(holders, model.sizes, lengths).any())
