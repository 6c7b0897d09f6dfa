"""The terms that the model has learned for a folder."""

from collections.abc import Callable

import numpy as np

from mailsort.learn.keywords import as_keyword
from mailsort.learn.model import Model
from mailsort.mail.keyword import Keyword
from mailsort.mail.message import Message
from mailsort.mail.terms import PACKED, VIEW_MASK, View, extract

_UNREADABLE = (View.THREAD, View.SENDER_NAME)


def learned(
    model: Model, folder: int, most: int, example: Callable[[int], Message]
) -> list[Keyword]:
    """Those that add most to the scores of the folder's own mail, and are rare elsewhere.

    The model holds only hashes, so each term is read from an example that has it.
    """
    inside = model.label[model.rows] == folder
    if not inside.any():
        return []
    starts, values = model.starts[:-1], model.values.astype(np.float32)
    worth = np.add.reduceat(values * model.pull[folder][model.rows], starts)
    worth *= np.add.reduceat(values * inside, starts)
    worth *= np.add.reduceat(inside, starts, dtype=np.float32) / np.diff(model.starts)
    worth[np.isin(model.keys & VIEW_MASK, _UNREADABLE)] = 0
    terms: dict[str, Keyword] = {}
    for index in np.argsort(-worth, kind="stable")[: 3 * most]:
        if worth[index] <= 0 or len(terms) == most:
            break
        holders = slice(model.starts[index], model.starts[index + 1])
        message = example(int(model.rows[holders][inside[holders]][0]))
        packed, texts = extract(message)
        text = texts[(np.frombuffer(packed, PACKED)["key"] == model.keys[index]).argmax()]
        if text.strip("@"):
            terms.setdefault(text, as_keyword(int(model.keys[index]), text, message.sender))
    return list(terms.values())
