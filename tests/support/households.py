"""Invented households, from tests/households. Its README says who wrote them, and how."""

from pathlib import Path
from typing import NamedTuple

from tests.support import mail

ROOT = Path(__file__).parents[1] / "households"


class Letter(NamedTuple):
    role: str
    folder: str
    raw: bytes


def letters(path):
    found = []
    for line in path.read_text("utf-8").splitlines():
        role, folder, sender, bulk, subject, text = line.split("\t")
        name, _, address = sender.rstrip(">").rpartition(" <")
        headers = {"List_Unsubscribe": "<https://lists.example/out>"} if bulk == "1" else {}
        found.append(
            Letter(role, folder, mail.written(subject, text, f'"{name}" <{address}>', **headers))
        )
    return found
