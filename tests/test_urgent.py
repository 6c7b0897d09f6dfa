"""Mail that needs the user now stays in INBOX, whatever would have filed it."""

import asyncio
import threading
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from mailsort.hooks import threads
from mailsort.hooks.service import Service
from mailsort.meaning import model
from mailsort.verdict import Envelope
from tests.support import households, mail
from tests.support.firms import UNSUBSCRIBE

SHOP, MUM = "Tollan <news@tollan.example>", "Rosa Lind <rosa.lind@home.example>"
GOODS = ("kettles", "lamps", "rugs", "towels", "chairs", "mugs", "pans", "shelves")
NEWS = ("The roses are out", "I made plum jam", "We walked to the mill", "The cat is getting fat")
URGENT = {
    "code": ("Your one-time passcode", "Enter 902114 to finish signing in."),
    "security": ("Neue Anmeldung", "Jemand hat sich aus Brasilien in Ihr Konto eingeloggt."),
    "payment": ("Votre paiement a échoué", "Nous n'avons pas pu débiter votre carte."),
    "cancellation": ("Pedido cancelado", "Hemos tenido que cancelar la entrega de mañana."),
    "recall": ("About your kettle", "It can catch fire. Stop using it, and unplug it now."),
}


def from_the_shop(subject, text, **headers):
    footer = "Tollan Home, 9 Dock Road. Stores. Help. Privacy."
    return mail.written(subject, f"{text}\n{footer}", SHOP, **UNSUBSCRIBE, **headers)


def ad(number=0):
    goods = GOODS[number % len(GOODS)]
    return from_the_shop(f"{20 + number}% off {goods}", f"Save on {goods} this week. Shop now.")


def code(number=902114):
    subject, text = URGENT["code"]
    return from_the_shop(subject, text.replace("902114", str(number)))


@pytest.fixture
def ana(home):
    ana = home.box().fill()
    for age in range(12):
        ana.put("Offers", ad(age), days_ago=age)
        ana.put("Family", mail.written("News", f"{NEWS[age % 4]}. Love, Mum", MUM), days_ago=age)
    return ana.learn()


@pytest.fixture
def readings(monkeypatch):
    """The subjects that the language model is asked about."""
    asked, read = [], model.LanguageModel.read
    monkeypatch.setattr(
        model.LanguageModel, "read", lambda self, m: asked.append(m.subject) or read(self, m)
    )
    return asked


@pytest.mark.parametrize("need", URGENT)
def test_urgent_mail_of_a_filed_sender_stays_and_why_says_so(ana, need):
    raw = ana.deliver(from_the_shop(*URGENT[need]))
    verdict = ana.verdict(raw)
    assert ana.where(raw) == ["INBOX"]
    assert (verdict.basis, verdict.best, verdict.detail) == ("urgent", "Offers", need)
    assert "but it seems urgent" in ana.tell(f"why {URGENT[need][0]}")


def test_a_persons_emergency_stays_and_their_news_is_filed(ana):
    fall = mail.written("News", "Dad fell and we are at the hospital. Please ring. Love, Mum", MUM)
    chat = mail.written("News", "The quinces are nearly ripe this year. Love, Mum", MUM)
    assert (ana.verdict(fall).basis, ana.verdict(chat).folder) == ("urgent", "Family")


def test_an_ad_that_sounds_urgent_is_filed(ana):
    raw = from_the_shop("Hurry, the sale ends tonight", "Last hours to save on lamps. Shop now.")
    assert ana.verdict(raw).folder == "Offers"


def test_urgent_mail_is_never_discarded_but_marked_spam_gains_nothing(ana):
    ana.home.configure(sorting={"discard_threshold": 0.8})
    ana.confirmed("discard Offers")
    assert ana.verdict(ad()).action == "discard"
    assert ana.where(ana.deliver(code())) == ["INBOX"]
    assert ana.verdict(from_the_shop(*URGENT["code"], X_Spam_Flag="YES")).folder == "Offers"


def test_codes_that_were_filed_after_use_do_not_make_the_next_one_routine(ana):
    for number in range(4):
        raw = ana.deliver(code(100200 + number))
        ana.learn().drag(raw, "Codes")
    assert ana.learn().verdict(code()).basis == "urgent"


@pytest.mark.parametrize("line", ["add Offers: passcode = 2", "use linear"])
def test_neither_a_keyword_nor_a_profile_outranks_it(ana, line):
    ana.tell(line)
    assert (ana.verdict(code()).basis, ana.verdict(code()).best) == ("urgent", "Offers")


def test_an_always_rule_outranks_it(ana):
    ana.tell("always Offers: subject:passcode")
    assert ana.verdict(code()).folder == "Offers"


@pytest.mark.parametrize(("name", "forwards"), [("Phone", True), ("Dringend", False)])
def test_so_does_a_folder_that_is_kept_for_urgent_mail(ana, name, forwards):
    for number in range(6):
        ana.put(name, code(100200 + number))
    ana.learn().tell(f"forward {name}: me@phone.example" if forwards else "status")
    verdict = ana.verdict(code())
    assert (verdict.folder, verdict.action) == (name, "forward" if forwards else "file")


def test_a_folder_that_forwards_routine_mail_does_not(ana):
    ana.tell("forward Offers: me@remote.example")
    assert (ana.verdict(ad()).action, ana.verdict(code()).basis) == ("forward", "urgent")


def test_sweep_leaves_it_and_tidy_files_it_once_it_is_read(ana):
    raw, routine = ana.put("INBOX", code(), read=False), ana.put("INBOX", ad(), read=False)
    ana.confirmed("sweep")
    ana.tell("tidy after 1 hour")
    assert (ana.learn(days_later=0.1).where(raw), ana.where(routine)) == (["INBOX"], ["Offers"])
    ana.read(raw)
    assert ana.learn().learn(days_later=0.1).where(raw) == ["Offers"]


def test_the_model_is_not_asked_about_mail_that_stays_a_list_or_a_near_copy(ana, readings):
    def post(number):
        sender, text = f"member{number}@site{number}.example", f"My loom has trouble {number}"
        return mail.written("Help, it is broken", text, sender, List_Id="<looms.lists.example>")

    for number in range(8):
        ana.put("Looms", post(number))
    ana.learn()
    readings.clear()
    folders = [ana.verdict(raw).folder for raw in (mail.of_kind("personal"), post(9), ad(16))]
    assert folders == ["INBOX", "Looms", "Offers"] and not readings


def test_a_result_is_kept_for_previews_and_why(ana, readings):
    ana.deliver(code())
    ana.put("INBOX", from_the_shop(*URGENT["recall"]), read=False)
    ana.put("INBOX", ad(), read=False)
    ana.learn().tell("sweep")
    assert sorted(readings) == ["About your kettle", "Your one-time passcode"]
    ana.tell("sweep\nwhy passcode\nwhy kettle\nwhy Offers: kettle\nstatus\ntry add Offers: lamps")
    assert len(readings) == 2


def test_a_firms_first_bill_goes_with_the_other_bills_unless_that_folder_forwards(ana):
    text = "Your water charges for January to June come to £214, and will be taken by direct debit."
    raw = mail.written("Your first water bill", text, "Vale Water <no-reply@vale.example>")
    assert (ana.verdict(raw).basis, ana.verdict(raw).folder) == ("kind", "Invoices")
    ana.tell("forward Invoices: books@remote.example")
    assert ana.verdict(raw).folder == "INBOX"


def test_an_announcement_list_is_no_discussion(ana):
    def letter(subject, text, author="office"):
        return mail.written(subject, text, f"{author}@oak.example", List_Id="<parents.oak.example>")

    for age, author in enumerate(["office", "head", "sport"] * 3):
        ana.put("School", letter("This week", f"Class {age} has been painting.", author))
    closed = letter("School closed tomorrow", "The heating has failed. Keep your child at home.")
    assert ana.learn().verdict(closed).basis == "urgent"


def test_a_banner_and_a_menu_do_not_fill_what_is_read(ana):
    banner = (
        "View this email in your browser. Home Kitchen Garden Lighting Bedroom Bathroom Outdoor"
        " Gifts Clearance. Free delivery on all orders over fifty pounds, and free returns for"
        " thirty days. Members collect double points in our stores all year round."
    )

    def framed(subject, text):
        return mail.written(subject, f"{banner} {text}", "news@varda.example", **UNSUBSCRIBE)

    for goods in GOODS:
        ana.put("Offers", framed("News from Varda", f"Save on {goods} this week."))
    recall = framed("News from Varda", "We are recalling the heater you bought: it can catch fire.")
    assert ana.learn().verdict(recall).basis == "urgent"
    assert ana.verdict(framed("News from Varda", "Save on vases this week.")).folder == "Offers"


@pytest.mark.parametrize(
    ("subject", "news"),
    [("Your flight is cancelled", "is cancelled"), ("Your flight", "is cancelled")],
)
def test_words_from_the_small_print_make_no_near_copy(ana, readings, subject, news):
    def notice(subject, news, number):
        text = f"Your flight NA{number} {news}. If it is ever cancelled we will email you."
        return mail.written(subject, text, "no-reply@northair.example")

    for number in range(8):
        ana.put("Trips", notice("Your flight", "is confirmed", number))
    ana.learn().verdict(notice(subject, news, 77))
    assert readings[-1] == subject and len(readings) == 6  # five were read when they were learned


@pytest.mark.parametrize("name", ["Emergency fund", "Less urgent"])
def test_an_urgent_word_in_a_longer_name_makes_no_folder_for_urgent_mail(ana, name):
    ana.rename("Offers", name)
    assert ana.learn().verdict(code()).basis == "urgent"


def test_a_folder_that_forwards_failed_payments_takes_no_code(ana):
    for number in range(6):
        ana.put("Debts", from_the_shop("Payment failed", f"Your card was declined ({number})."))
    ana.learn().tell("forward Debts: books@remote.example\nadd Debts: passcode = 2")
    assert (ana.verdict(code()).basis, ana.verdict(code()).best) == ("urgent", "Debts")


def test_an_emergency_is_seen_in_bulk_mail_and_in_a_forward(ana):
    text = "Ihre Mutter ist gestürzt und liegt im Krankenhaus. Bitte rufen Sie uns sofort an."
    assert ana.verdict(from_the_shop("Ihre Mutter", text)).detail == "emergency"
    passed_on = (
        "Love, Mum\n\n---------- Forwarded message ---------\nFrom: Al <al@far.example>\n"
        "Subject: Dad\n\nDad has had a stroke and is in hospital. Come at once."
    )
    ana.tell("add Family: from:rosa.lind@home.example")
    assert ana.verdict(mail.written("Fwd: Dad", passed_on, MUM)).basis == "urgent"


def test_with_the_model_missing_sweep_and_suggest_move_no_firms_mail_and_say_why(home):
    home.configure(sorting={"language_model": str(home.root / "nowhere")})
    box = home.box()
    for number in range(12):
        box.put("INBOX", ad(number))
    for command in ("suggest", "sweep", "status"):
        reply = box.tell(command)
        assert "language model is missing" in reply and "confirm" not in reply


def settled(home, language, place=lambda letter: letter.folder):
    letters, box = households.letters(households.ROOT / "tuning" / f"{language}.tsv"), home.box()
    for age, letter in enumerate(reversed([one for one in letters if one.role == "old"]), 1):
        box.put(place(letter), letter.raw, days_ago=age)
    return box.learn(), letters


@pytest.mark.parametrize("folder", ["School", "Offers", "Money"])
def test_a_drag_back_costs_no_other_senders_mail(home, folder):
    box, letters = settled(home, "en")
    routine = [one for one in letters if one.role == "routine"]
    dragged = next(one.raw for one in routine if one.folder == folder)
    sender = mail.parsed(dragged)["From"]
    others = [one.raw for one in routine if mail.parsed(one.raw)["From"] != sender]
    before = [box.verdict(raw) for raw in others]
    box.deliver(dragged)
    box.learn().drag(dragged, "INBOX")
    after = [box.learn().verdict(raw) for raw in others]
    assert [one.folder for one in after] == [one.folder for one in before]
    assert (
        max(old.confidence - new.confidence for old, new in zip(before, after, strict=True)) < 0.03
    )


def test_suggest_sorts_firms_mail_by_its_kind_and_leaves_peoples(home):
    box, letters = settled(home, "es", place=lambda _: "INBOX")
    box.confirmed("suggest")
    went = {(one.folder, *box.where(one.raw)) for one in letters if one.role == "old"}
    assert went >= {
        ("Facturas y banco", "Bills"),
        ("Compras", "Receipts"),
        ("Viajes", "Travel"),
        ("Promociones", "Promotions"),
    }
    assert {place for folder, place in went if folder in ("Familia", "INBOX")} == {"INBOX"}


def test_in_a_flood_no_mail_queues_for_the_language_model(ana, monkeypatch):
    config = ana.home.config
    service = Service(replace(config, sorting=replace(config.sorting, deadline_seconds=60)), Mock())
    is_free, read = threading.Event(), model.LanguageModel.read
    monkeypatch.setattr(
        model.LanguageModel, "read", lambda self, m: is_free.wait() and read(self, m)
    )
    subject, text = URGENT["code"]
    codes = [from_the_shop(f"{subject} {n}", text) for n in range(threads.MOST_READ_AT_ONCE + 3)]

    async def verdict(raw):
        return (await service.sort(lambda: ana.user, raw, Envelope("lmtp")))[1].verdict

    async def flood():
        answers = asyncio.as_completed([asyncio.create_task(verdict(raw)) for raw in codes])
        try:
            at_once = [await next(answers) for _ in range(3)]
            assert (await verdict(ad())).folder == "Offers"  # which needs no reading
        finally:
            is_free.set()
        return at_once, [await answer for answer in answers]

    at_once, later = asyncio.run(flood())
    assert all(one.folder == "INBOX" and "too much mail" in one.detail for one in at_once)
    assert {one.basis for one in later} == {"urgent"}
