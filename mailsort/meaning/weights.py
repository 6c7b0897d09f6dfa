"""Load the linear layer that turns the encoder's vector into a label, such as "code" or "bills".

`make bench ONLY=meaning_weights` fits it to the examples in examples/, and writes weights.json.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from mailsort.meaning.encoder import Vectors

NEEDS = ("code", "security", "payment", "cancellation", "recall", "emergency")  # the urgent labels
KINDS = (
    "orders", "bills", "travel", "offers", "newsletters", "social", "notices", "personal", "work",
)  # fmt: skip
LABELS = NEEDS + KINDS
FILE = Path(__file__).with_name("weights.json")


class Stored(msgspec.Struct):
    examples: str  # the hash of those that it was fitted to
    bias: dict[str, float]  # by label
    weights: dict[str, list[float]]


class Layer(NamedTuple):
    matrix: Vectors  # a column for each of LABELS
    bias: Vectors


@cache
def shipped() -> Layer:
    stored = msgspec.json.decode(FILE.read_bytes(), type=Stored)
    matrix = np.array([stored.weights[label] for label in LABELS], np.float32).T
    return Layer(matrix, np.array([stored.bias[label] for label in LABELS], np.float32))


@cache
def version() -> str:
    """A meaning that was read with other weights is not used."""
    return sha256(FILE.read_bytes()).hexdigest()[:8]
