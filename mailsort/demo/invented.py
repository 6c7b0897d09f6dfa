"""Invented mail. Every name is made up, and every domain is one that is kept for examples."""

import random
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

USER = "ana@example.org"

# For each kind of mail: its senders, its subjects, and sentences to draw a body from.
KINDS = {
    "invoice": (
        ["billing@power.example", "accounts@hosting.example", "invoices@phone.example"],
        ["Your invoice {n}", "Invoice {n} is ready", "Payment receipt {n}"],
        "The amount due is {n} euros|Your invoice is attached|Payment is due within thirty days"
        "|We will debit your account|Thank you for your payment|VAT is included in the total",
    ),
    "travel": (
        ["booking@rail.example", "noreply@air.example", "desk@hotel.example"],
        ["Booking {n} confirmed", "Your ticket for trip {n}", "Check in for journey {n}"],
        "Your seat is reserved|Departure is from platform {n}|Bring your ticket and passport"
        "|Check in opens a day before departure|Your booking includes luggage|Have a good journey",
    ),
    "project": (
        ["kim@work.example", "lee@work.example", "builds@work.example"],
        ["Review of change {n}", "Release {n} planning", "Build {n} failed"],
        "The tests fail on the release branch|Please review the patch|The deadline moves a week"
        "|I merged the fix for bug {n}|The staging server is deployed|Notes from the sprint",
    ),
    "personal": (
        ["mum@family.example", "sam@friends.example", "noor@friends.example"],
        ["Dinner on Sunday?", "Photos from the weekend", "How are you?"],
        "Shall we meet for dinner|The children loved the visit|Call me when you are home"
        "|It was lovely to see you|I will bring a cake|Say hello to everyone",
    ),
    "newsletter": (
        ["news@gardening.example"],
        ["The Garden Letter, issue {n}"],
        "Sow tomatoes under glass|Prune roses before spring|Compost keeps the soil alive"
        "|Seeds of the month|Readers show their gardens|Unsubscribe from the Garden Letter",
    ),
    "stranger": (
        ["secretary@choir.example"],
        ["Choir rehearsal"],
        "Sopranos rehearse upstairs|Sheet music costs nothing|Concerts sell quickly|Wear black",
    ),
}

_SHOP = "Fellside Outdoor <hello@fellside.example>"
_SHOP_FOOTER = "Fellside Outdoor, 4 Mill Lane. Help centre. Privacy policy. Get our app."
_GOODS = ("boots", "tents", "head torches", "rain jackets", "stoves", "wool socks", "rucksacks")
_BANK = "Alder Bank <alerts@alderbank.example>"
_BANK_FOOTER = "Alder Bank never asks for your PIN. Please do not reply to this automatic message."

# Mail that a firm makes from a template: its sender, subject and text.
TEMPLATES = {
    "ad": (_SHOP, "{n}% off {goods}", "Save on {goods} this week. Shop now.\n" + _SHOP_FOOTER),
    "code": (
        _SHOP,
        "Your sign-in code",
        "Enter 4815{n} to sign in. It expires in ten minutes.\n" + _SHOP_FOOTER,
    ),
    "payment": (
        _BANK,
        "Card payment of {n} euros",
        "Your card ending 7781 was used to pay {n} euros in a shop today.\n" + _BANK_FOOTER,
    ),
    "statement": (
        _BANK,
        "Statement {n} is ready",
        "Log in to read the monthly summary for your current account, with its balance, interest"
        " and fees.\n" + _BANK_FOOTER,
    ),
}


def message(kind: str, rng: random.Random, when: float, to: str = USER) -> bytes:
    if kind in TEMPLATES:
        sender, subject, body = TEMPLATES[kind]
        blanks = {"n": rng.randrange(10, 60), "goods": rng.choice(_GOODS)}
        subject, body = subject.format(**blanks), body.format(**blanks)
    else:
        senders, subjects, sentences = KINDS[kind]
        sender = rng.choice(senders)
        subject = rng.choice(subjects).format(n=rng.randrange(100, 1000))
        body = (
            ".\n".join(rng.sample(sentences.split("|"), 4)).format(n=rng.randrange(10, 100)) + "."
        )
    return written(sender, subject, body, when, to, is_bulk=kind == "ad")


def written(
    sender: str, subject: str, body: str, when: float, to: str = USER, is_bulk: bool = False
) -> bytes:
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = sender, to, subject
    mail["Date"], mail["Message-ID"] = formatdate(when), make_msgid(domain="mail.example")
    if is_bulk:
        mail["List-Unsubscribe"] = f"<https://{mail['From'].addresses[0].domain}/unsubscribe>"
    mail.set_content(body + "\n")
    return mail.as_bytes()
