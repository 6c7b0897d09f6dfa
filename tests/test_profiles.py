"""Profiles: reading them, using them, editing them and taking them away."""

import random
import re
import shutil

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

from mailsort.demo import invented
from mailsort.feedback.replies import render
from mailsort.learn.profiles import linear
from mailsort.learn.profiles.table import Table
from mailsort.mail.keyword import Searchable
from mailsort.mail.message import read
from mailsort.mail.words import holds, words
from tests.support import mail, sieve
from tests.support.home import FILED

KINDS = pytest.mark.parametrize("kind", ["prototype", "linear", "rules"])
TERM = r'"[^"]+"|(?:from|list):\S+?(?=,|\s|$)'


def mixed(count):
    """Messages that blend two kinds, so that totals are close and ties happen."""
    rng = random.Random(0)
    for seed in range(count):
        first, second = (
            mail.of_kind(kind, seed) for kind in rng.choices(list(invented.KINDS), k=2)
        )
        yield first + second.partition(b"\n\n")[2]


def use(box, kind):
    if held := re.search(r"confirm \w{6}$", box.tell(f"use {kind}"), re.M):
        box.tell(held[0])


def by_the_printed_words(printed, raw):
    """What a reader would do with the reply, and nothing else."""
    message = mail.parsed(raw)
    texts = [
        " ".join(re.findall(r"\w+", t.lower())) for t in (message["Subject"], message.get_content())
    ]

    def has(term):
        sender = message["From"]
        return term in (f"from:{sender}", f"from:@{sender.partition('@')[2]}") or any(
            f" {term[1:-1]} " in f" {t} " for t in texts
        )

    totals, folder = {"INBOX": 0}, None
    for line in printed.partition("How well")[0].splitlines():
        if heading := re.fullmatch("File in (.*) if", line):
            folder = heading[1]
        elif line.startswith("  - The message contains"):
            if all(map(has, re.findall(TERM, line))):
                return folder
        elif summed := re.fullmatch(r"  - (.*): start at (\S+) (.*)", line):
            weights = re.findall(rf"([+-]\d+) ({TERM})", summed[3])
            totals[summed[1]] = int(summed[2]) + sum(int(w) for w, term in weights if has(term))
        elif prototype := re.fullmatch(r"  - (.*?): (.*)", line):
            totals[prototype[1]] = sum(map(has, re.findall(TERM, prototype[2])))
    best = [name for name, total in totals.items() if total == max(totals.values()) > 0]
    return best[0] if len(best) == 1 else "INBOX"


@KINDS
def test_what_the_user_reads_is_what_runs(ana, kind):
    ana.home.configure(sorting={"language_model": False})  # urgent mail would stay
    use(ana, kind)
    ana.tell("add Travel: rehearsal")
    printed, messages = ana.tell("profile"), list(mixed(60))
    folders = [ana.verdict(raw).folder for raw in messages]
    assert [by_the_printed_words(printed, raw) for raw in messages] == folders
    assert set(folders) == set(FILED.values())
    assert f"Deciding now: your {kind} profile" in printed


def test_the_default_is_the_prototype_beside_held_out_accuracy(ana):
    printed = ana.tell("profile")
    assert (
        "Your prototype profile" in printed
        and "On 8 messages of yours that it did not learn" in printed
    )
    assert re.search(
        r"by this profile: \d+%\n.*by the default model: \d+%\nDeciding now: the default", printed
    )


@KINDS
def test_edits_survive_relearning_and_drags_still_teach(ana, kind):
    use(ana, kind)
    term = ana.verdict(mail.of_kind("invoice", 0)).reasons[0].term
    reply = ana.tell(f"remove Invoices: {term}\nadd Travel: rehearsal")
    for held in re.findall(r"confirm \w{6}$", reply, re.M):
        ana.tell(held)
    letters = [ana.put("INBOX", mail.of_kind("newsletter", seed), read=False) for seed in range(4)]
    ana.learn()
    for raw in letters:
        ana.drag(raw, "Reading")
    assert ana.learn().verdict(mail.of_kind("newsletter", 9)).folder == "Reading"
    reasons = ana.verdict(mail.of_kind("invoice", 0)).reasons
    assert not any(holds(words(reason.term), words(term)) for reason in reasons)
    ana.deliver(mail.written("Rehearsal"))
    assert re.search(
        f"filed in Travel. Your {kind} profile decided(?s:.*)- rehearsal", ana.tell("why rehearsal")
    )


def test_a_keyword_that_the_mailbox_overrules_enters_a_profile_only_as_an_edit(ana):
    ana.tell("add Travel: due")
    use(ana, "rules")
    assert ana.verdict(raw := mail.written("Payment is due")).folder != "Travel"
    for held in re.findall(r"confirm \w{6}$", ana.tell("add Travel: due"), re.M):
        ana.tell(held)
    assert ana.verdict(raw).folder == "Travel"


def test_a_profile_alone_is_not_sure_enough_to_discard(ana):
    use(ana, "rules")
    ana.tell("add Travel: rehearsal\ndiscard Travel")
    verdict = ana.verdict(mail.of_kind("stranger"))
    assert (verdict.folder, verdict.action) == ("Travel", "file")


def test_linear_weights_are_small_agree_with_the_mail_and_are_coloured(home):
    ana = home.box().fill(20, {"invoice": "Junk", "personal": "INBOX"}).learn()
    page = LexborHTMLParser(render.html(ana.page("profile linear"), "sort@example.org"))
    spans = {
        node.text(): node.attributes["style"] for node in page.css("li span[style*=background]")
    }
    assert 0 < len(spans) <= 64
    junk = re.sub(r"\W+", " ", b" ".join(ana.held_in("Junk")).decode().lower())
    for text, style in spans.items():
        weight, term = text.split(" ", 1)
        red, green, _ = map(int, re.search(r"rgb\((.*)\)", style)[1].split(","))
        assert abs(int(weight)) <= 15 and weight[0] == ("+" if green > red else "-")
        assert int(weight) < 0 or re.sub(r"\W+", " ", term.removeprefix("from:")) in junk


TOPICS = {  # a folder's topics, its filler, and its footer
    "Bills": ("invoice statement tax", "the by", "Registered office Newbury, regulated entity"),
    "Familia": ("abuela cumpleaños receta", "la un que", "Enviado desde teléfono móvil"),
    "Reisen": ("buchung abflug koffer", "die und", "Amtsgericht Hamburg Geschäftsführer Krause"),
}


@pytest.fixture
def household(home):
    """Filler and footers tell the folders apart better than any topic does."""
    box, rng = home.box(), random.Random(0)
    for folder, (topics, filler, footer) in TOPICS.items():
        for number in range(30):
            topic = topics.split()[number % 3]
            text = [topic, *filler.split()]
            text += ["regards"] if folder == "Bills" or number % 2 else []
            rng.shuffle(text)
            body = " ".join(f"{word} x{rng.getrandbits(40):o}" for word in text)
            sender = f"s{number}@{folder}{number}.example"
            box.put(folder, mail.written(topic, f"{body}\n{footer}", sender), days_ago=number)
    return box.fill(12, {"personal": "INBOX"}).learn()


def assert_only_topics(text):
    shown = set(words(text).split())
    for topics, filler, footer in TOPICS.values():
        assert shown & set(topics.split())
        assert not shown & set(words(f"{filler} {footer} regards").split())
    assert "tax" in shown


@KINDS
def test_a_profile_names_topics_and_no_filler_footer_or_common_word(household, kind):
    printed = household.tell(f"profile {kind}").partition("How well")[0]
    assert_only_topics(" ".join(re.findall(TERM, printed)))


def test_a_folders_keywords_are_chosen_likewise(household):
    replies = [household.tell(f"keywords {folder}") for folder in TOPICS]
    assert_only_topics(" ".join(re.findall(r"^ +- (.*)", "\n".join(replies), re.M)))


def searchable(folder, subject, sender="kim@elsewhere.example"):
    return folder, Searchable(read(mail.written(subject, "", sender)))


def test_a_firms_addresses_are_one_term_which_finds_what_its_keyword_finds():
    senders = ["a@shop.example", "b@shop.example", "c@mail.shop.example", "d@myshop.example"]
    filed = [searchable(2, "", sender) for sender in senders] + [searchable(3, "")]
    table = Table(filed, pairs=True, fields=True)
    (column,), _ = table.telling(0, 5, only_for=True)
    assert str(table.term(column)) == "from:@shop.example"
    found = [message.has(table.term(column)) for _, message in filed]
    assert table.presence([column]).ravel().tolist() == found == [True] * 3 + [False] * 2


@pytest.mark.parametrize(("subject", "term"), [("の請求です", "請求"), ("Hostal Azahar", "azahar")])
def test_a_word_is_offered_whole_and_once(subject, term):
    table = Table([searchable(2, subject)] * 3 + [searchable(3, "")], pairs=True, fields=False)
    assert [str(table.term(column)) for column in table.telling(0, 5)[0]] == [term]


def credible_terms(filed):
    table = Table(filed, pairs=True, fields=False)
    return {str(table.term(column)) for column in table.telling(0, 50, only_for=True)[0]}


def letter(folder, number, text):
    """No passage is in two of them."""
    body = " ".join(f"{part} x{number}" for part in text.split(", "))
    return folder, Searchable(read(mail.written("Some long subject line", body)))


def test_a_much_used_word_that_subjects_shun_is_filler_unless_it_is_long():
    filed = [letter(2, n, "their, mortgage") for n in range(0, 20, 2)]
    filed += [letter(2, n, "their") for n in range(1, 20, 2)] + [letter(3, 99, "other")]
    assert credible_terms(filed) == {"mortgage"}


def test_a_set_phrase_does_not_rest_on_a_very_short_word():
    filed = [letter(2, n, "and password" if n < 9 else "password") for n in range(15)]
    assert credible_terms([*filed, letter(3, 99, "other")]) == {"password"}


def test_a_linear_profile_is_not_filled_up_with_chance_words():
    filed = [searchable(2, "invoice please" if n < 2 else "invoice") for n in range(10)]
    table = Table(filed + [searchable(1, "")] * 10, pairs=False, fields=False)
    [clause] = linear.learn(table, np.random.default_rng(0)).clauses
    assert [str(term) for term, _ in clause.terms] == ["invoice"]


def test_too_little_mail_is_told_how_much_more_is_needed(home):
    ana = home.box().fill(7, {"invoice": "Invoices", "personal": "INBOX"})
    assert "File 6 more messages" in ana.refusal("profile") and "6 more" in ana.refusal("use rules")
    assert "6 more" in home.run("export-sieve", mail.ANA).stderr


def test_the_export_names_only_ten_of_the_terms_that_it_could_not_try(home):
    ana = home.box().fill(3, {"invoice": "Invoices"})
    ana.tell("\n".join(f"always Invoices: word{letter}" for letter in "abcdefghijkl"))
    said = home.run("export-sieve", mail.ANA).stderr
    assert said.count("word") == 10 and "or 2 other terms: test those." in said


@KINDS
@pytest.mark.skipif(
    not shutil.which("sieve-test"), reason="Dovecot's Sieve tools are not installed"
)
def test_the_exported_script_compiles_and_agrees(home, kind):
    odd = 'Re"chnung\\ ${folder} ü'
    ana = home.box().fill(20, FILED | {"invoice": odd}).learn()
    use(ana, kind)
    ana.tell(
        "always Travel: from:@choir.example & subject:choir\nnever Travel: from:desk@hotel.example"
    )
    done = home.run("export-sieve", mail.ANA)
    assert re.search(rf"agrees with the {kind} profile on 100.0%", done.stderr)
    messages = [mail.of_kind(name, seed) for name in (*FILED, "stranger") for seed in range(4)]
    folders = [ana.verdict(raw).folder for raw in messages]
    assert sieve.filed_by(done.stdout, [*messages, *map(mail.crlf, messages)]) == folders * 2
    assert odd in folders
