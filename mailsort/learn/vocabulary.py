"""The terms that the model has learned for a folder."""

from collections.abc import Callable

import numpy as np

from mailsort.learn.keywords import as_keyword
from mailsort.learn.model import Model
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message
from mailsort.mail.terms import PACKED, VIEW_MASK, View, extract

_UNREADABLE = (View.THREAD, View.SENDER_NAME)
_EXAMPLES_TRIED = 20  # for one whose text is still kept
_CANDIDATES_PER_TERM = 3  # one word can be a term in several views


def learned(
    model: Model, folder: int, most: int, example: Callable[[int], Message]
) -> dict[Keyword, float]:
    """Those that add most to the scores of the folder's own mail, and are rare elsewhere,
    each with its worth.

    The model holds only hashes, so each term is read from an example that has it.
    """
    inside = model.label[model.rows] == folder
    if not inside.any():
        return {}
    starts, values = model.starts[:-1], model.values.astype(np.float32)
    pull = np.add.reduceat(values * model.pull[folder][model.rows], starts)
    weight_inside = np.add.reduceat(values * inside, starts)
    share_inside = np.add.reduceat(inside, starts, dtype=np.float32) / np.diff(model.starts)
    worth = (pull * weight_inside * share_inside).astype(pull.dtype)
    worth[np.isin(model.keys & VIEW_MASK, _UNREADABLE)] = 0
    terms: dict[str, tuple[Keyword, float]] = {}
    for index in np.argsort(-worth, kind="stable")[: _CANDIDATES_PER_TERM * most]:
        if worth[index] <= 0 or len(terms) == most:
            break
        holders = slice(model.starts[index], model.starts[index + 1])
        holders_inside = model.rows[holders][inside[holders]]
        messages = (example(int(row)) for row in holders_inside[::-1][:_EXAMPLES_TRIED])
        message = next((one for one in messages if not one.is_dropped), None)
        if not message:
            continue
        text = _text_of(int(model.keys[index]), message)
        if text.strip("@"):
            term = as_keyword(int(model.keys[index]), text, message.sender)
            terms.setdefault(text, (term, float(worth[index])))
    return dict(terms.values())


def _text_of(key: int, message: Message) -> str:
    packed, texts = extract(message)
    is_that_term = np.frombuffer(packed, PACKED)["key"] == key
    return texts[int(is_that_term.argmax())]
