"""The encoder, its files, and what happens to mail while they are missing or damaged."""

import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from mailsort.errors import Problem
from mailsort.mail.message import Message
from mailsort.meaning import files, model, weights
from mailsort.meaning.encoder import Encoder
from mailsort.meaning.tokens import Tokenizer
from tests.bench import meaning_weights
from tests.support import mail
from tests.support.home import wait_until

# From sentence-transformers 6.3.0, with the pinned revision.
PUBLISHERS = json.loads((Path(__file__).parent / "fixtures/publishers-vectors.json").read_bytes())
REAL = files.folder(None)


def novel_invoice():
    text = "Your invoice is attached. The amount due is 31 euros, for the rent of a second meter."
    return mail.written("Your invoice 77", text, "billing@power.example")


def test_tokens_and_vectors_are_the_publishers():
    tokenizer, encoder = Tokenizer(REAL / files.TOKENS.name), Encoder(REAL / files.WEIGHTS.name)
    for one in PUBLISHERS:
        assert tokenizer.tokens(one["text"], 128) == one["tokens"]
        vector = encoder.encode(one["tokens"]).mean(0)
        assert np.allclose(vector[:12], one["vector starts"], atol=0.002)
    assert not {0, 2} & {*tokenizer.tokens("<s> </s>", 128)[1:-1]}  # which mark a text's ends
    assert tokenizer.tokens("req_8", 128)[2:-1] != tokenizer.tokens("re影8", 128)[2:-1]


def test_the_weights_were_fitted_to_the_examples_as_they_are():
    stored = msgspec.json.decode(weights.FILE.read_bytes(), type=weights.Stored)
    assert stored.examples == meaning_weights.examples_hash()
    some, layer = meaning_weights.examples()[::100], weights.shipped()
    scores = np.array([meaning_weights.vector(one) for one in some]) @ layer.matrix + layer.bias
    named = [weights.LABELS[best] for best in scores.argmax(1)]
    assert np.mean([one[0] == label for one, label in zip(some, named, strict=True)]) > 0.85


@pytest.mark.parametrize("subject", ["", " ", "\0\u200b", "a" * 4000, "😟" * 500, "<s></s><pad>"])
def test_any_subject_can_be_read(subject):
    meaning = model.of(None).read(Message("", subject))
    assert 0 <= meaning.urgency <= 1


@pytest.fixture
def own_copy(home, monkeypatch):
    """No model is named, and none is in the cache."""
    monkeypatch.delenv("MAILSORT_MODEL")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home.root / "cache"))
    yield (place := files.own_folder(home.config))
    for folder in (place, home.root / "cache"):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def hub(monkeypatch):
    """It waits for `go`, and sends what `spoil` makes of each file."""
    state = SimpleNamespace(asked=[], go=threading.Event(), spoil=lambda data: data)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            state.go.wait()
            self.send_response(200)
            self.end_headers()
            with (REAL / self.path.rpartition("/")[2]).open("rb") as file:
                while chunk := file.read(2**24):
                    self.wfile.write(state.spoil(chunk))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield state
        state.go.set()
        server.shutdown()


def test_fetch_model_gets_the_pinned_revision_once(home, own_copy, hub):
    hub.go.set()
    assert f"is now in {own_copy}" in home.run("fetch-model").stdout
    assert "is already in" in home.run("fetch-model").stdout
    assert hub.asked == [f"/{files.NAME}/resolve/{files.REVISION}/{f.name}" for f in files.FILES]
    assert own_copy.parent.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("spoil", [lambda data: data[:-1], lambda data: data[::-1]])
def test_a_file_that_is_not_the_publishers_is_not_kept(home, own_copy, hub, spoil):
    hub.spoil = spoil
    hub.go.set()
    done = home.run("fetch-model")
    assert done.returncode == 1 and "is not the publisher's" in done.stderr
    assert not list(own_copy.iterdir())


def test_the_daemon_fetches_it_and_no_verdict_waits_for_that(home, own_copy, hub, daemon):
    ana = home.box().fill().learn()
    daemon.start()
    wait_until(lambda: hub.asked)
    assert daemon.send(early := novel_invoice(), mail.ANA) == [250]
    assert ana.where(early) == ["INBOX"]
    assert "the language model is missing" in ana.tell("why invoice 77")
    assert "the language model is missing" in home.run("doctor").stdout
    hub.go.set()
    wait_until(lambda: "the language model is ready" in daemon.log)
    daemon.send(late := novel_invoice(), mail.ANA)
    assert ana.where(late) == ["Invoices"]


@pytest.mark.parametrize("damage", ["cut short", "overwritten"])
def test_while_it_is_damaged_mail_that_needs_it_stays_and_other_mail_is_sorted(ana, damage):
    copy = shutil.copytree(REAL, ana.home.root / "model")
    ana.home.configure(sorting={"language_model": str(copy)})
    ana.tell("always Travel: subject:voucher")
    assert ana.verdict(novel_invoice()).folder == "Invoices"
    with (copy / files.WEIGHTS.name).open("r+b") as file:
        file.seek(10**6)
        file.truncate() if damage == "cut short" else file.write(os.urandom(9))
    try:
        assert "the language model is damaged" in ana.verdict(novel_invoice()).explanation
        assert ana.verdict(mail.written("Your voucher")).folder == "Travel"
        assert ana.verdict(ana.held_in("Invoices")[-1]).folder == "Invoices"
        assert f"FAIL  {copy}: the language model is damaged" in ana.home.run("doctor").stdout
    finally:
        shutil.rmtree(copy)


def test_with_none_nothing_is_fetched_and_mail_is_sorted(home, own_copy, hub, daemon):
    home.configure(sorting={"language_model": False})
    ana = home.box().fill().learn()
    daemon.start().send(raw := mail.of_kind("invoice"), mail.ANA)
    assert ana.where(raw) == ["Invoices"] and not hub.asked


@pytest.mark.parametrize("value", ["false", "models/minilm", ""])
def test_the_setting_must_be_a_full_path_or_false(home, value):
    home.configure(sorting={"language_model": value})
    with pytest.raises(Problem, match="language_model must be a full path"):
        home.box()
