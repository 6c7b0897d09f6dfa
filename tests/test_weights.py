"""The generated file of confidence weights."""

import pytest

from mailsort.learn.confidence import PRIOR, WEIGHTS_FILE, WEIGHTS_HASH, parse_weights
from tests.bench import prior

SHIPPED = WEIGHTS_FILE.read_text("utf-8")


def test_the_shipped_file_is_as_its_generator_writes_it():
    assert prior.as_toml(PRIOR) == SHIPPED


def test_a_weight_that_was_edited_by_hand_is_noticed():
    edited = SHIPPED.replace("terms = ", "terms = 1")
    assert prior.as_toml(parse_weights(edited)) != edited


def test_weights_are_matched_by_name_in_any_order():
    lines = []
    for table, weights in reversed(PRIOR.by_name().items()):
        lines.append(f"[{table}]")
        lines += [f"{name} = {weight}" for name, weight in reversed(weights.items())]
    reordered = parse_weights("\n".join(lines))
    assert reordered == PRIOR and reordered.digest() == WEIGHTS_HASH


def test_a_name_that_the_code_does_not_know_is_refused():
    with pytest.raises(ValueError, match="bias, intercept"):
        parse_weights(SHIPPED.replace("intercept =", "bias ="))


def test_another_weight_gives_another_hash():
    changed = parse_weights(SHIPPED.replace("intercept = ", "intercept = 99 # "))
    assert changed.digest() != WEIGHTS_HASH
