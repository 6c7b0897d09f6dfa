"""Every screen in a real Chromium, on both back ends. What came of it is checked over IMAP."""

from contextlib import closing

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from mailsort.mail import wire
from tests.support import browser as browsers
from tests.support import imap_servers, mail, page
from tests.support.home import Home, wait_until
from tests.support.imap_home import ImapBox, ImapHome
from tests.support.piles import Pile
from tests.support.servers import DOVECOT_VERSION

HOSTILE = "<img src=x onerror=alert(1)> \"'&amp; {{7*7}}"
HOSTILE_FOLDER = '<b onclick=alert(1)>Bills & "Tax" 旅'


@pytest.fixture(scope="session")
def chromium():
    if DOVECOT_VERSION == "2.4" and not browsers.IS_THERE:
        pytest.skip("the browser is run beside Dovecot 2.3 only")
    imap_servers.require(not browsers.IS_THERE and "Install chromium and chromium-driver")
    with browsers.chromium() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    chromium.forget()
    chromium.resize(1280, 900)
    yield chromium
    errors = chromium.errors()
    print(chromium.text)
    chromium.forget()
    assert not errors


class MaildirHome(Home):
    """mailsort has the files of the Dovecot that its users are logged in to."""

    def __init__(self, root, server):
        super().__init__(root)
        self.server, self.boxes, self._domain = server, [], f"{server.new_login()}.example.org"
        self.configure(maildir=f"{server.root}/homes/{{user}}/mail", domains=[self._domain])
        self.configure(learning={"doveadm": ["doveadm", "-c", f"{server.root}/dovecot.conf"]})
        self.serve()

    def box(self, address=mail.ANA):
        address = address.replace("example.org", self._domain)
        self.boxes.append(ImapBox(self, address, address))
        self.boxes[-1].imap.select_folder("INBOX")
        return self.boxes[-1]

    def close(self):
        for box in self.boxes:
            box.imap.shutdown()


@pytest.fixture(params=[MaildirHome, ImapHome])
def home(tmp_path, dovecot, request):
    with closing(request.param(tmp_path, dovecot)) as home:
        yield home


@pytest.fixture
def ana(home):
    return home.box().fill(10)


def open_page(box, daemon, browser):
    box.learn()
    address = f"http://{page.start(daemon)}"
    browser.sign_in(page.link_for(box))
    return address


def arrive(box, daemon, raw):
    if box.home.config.account:
        return box.arrive(raw)
    assert daemon.send(raw, box.address) == [250]
    return raw


def row(raw):
    return f'[data-message="{wire.identity(raw)}"]'


def subject(raw):
    return str(mail.parsed(raw)["Subject"])


def wait_for(box, folder, *raws):
    wait_until(lambda: all(box.where(raw) == [folder] for raw in raws))


def test_filing_by_tap_by_group_by_search_and_by_keys(ana, daemon, browser):
    bills = [ana.put("INBOX", mail.of_kind("invoice"), read=False) for _ in range(3)]
    letters = [ana.put("INBOX", mail.of_kind("newsletter"), read=False) for _ in range(2)]
    trips = [ana.put("INBOX", mail.of_kind("travel"), False, days) for days in (2, 3)]
    ana.folder("Hobbies/Gärten")
    ana.folder("Anna/Kindergarten")
    open_page(ana, daemon, browser)

    browser.press("Invoices", row(bills[0]))
    assert not browser.all(row(bills[0]))
    wait_for(ana, "Invoices", bills[0])
    assert not ana.is_read(bills[0])
    browser.press("Undo", "#toast")
    wait_for(ana, "INBOX", bills[0])
    browser.find(row(bills[0]))

    browser.press("File all 3", ".group", "Looks like Invoices")
    wait_for(ana, "Invoices", *bills)
    browser.find("#toast", "Filed 3 messages in Invoices")

    browser.open()
    for raw in letters:
        browser.find(f"{row(raw)} .tick input").click()
    browser.press("File in…", "#ticked")
    browser.type("garten", Keys.ENTER)
    wait_for(ana, "Hobbies/Gärten", *letters)
    wait_until(lambda: ana.verdict(mail.of_kind("newsletter")).best == "Hobbies/Gärten")

    browser.find("#toast", "Gärten")
    browser.open()
    assert browser.all(".row")[0] == browser.find(row(trips[0]))
    browser.type("j", "j", "k", "1", "1")
    wait_for(ana, "Travel", *trips)
    wait_until(lambda: browser.all("#toast .undo") and browser.is_idle)
    browser.type("u")
    wait_for(ana, "INBOX", trips[1])
    assert ana.where(trips[0]) == ["Travel"]


def test_mail_that_a_client_has_moved_deleted_or_flagged_meanwhile_is_left(ana, daemon, browser):
    bills = [ana.put("INBOX", mail.of_kind("invoice"), False) for _ in range(5)]
    moved, deleted, flagged, *rest = bills
    open_page(ana, daemon, browser)
    ana.drag(moved, "Travel")
    browser.press("Invoices", row(moved))
    browser.find("#toast .problem")
    wait_until(lambda: not browser.all(row(moved)))
    assert ana.where(moved) == ["Travel"]

    browser.open()
    ana.delete(deleted)
    ana.flag(flagged)
    browser.press("File all 4")
    browser.find("#toast", "1 not filed")
    wait_for(ana, "Invoices", *rest)
    assert (ana.where(deleted), ana.where(flagged)) == ([], ["INBOX"])


def test_keywords_are_marked_previewed_and_voted_on(ana, daemon, browser):
    text = "Bring the wellington boots for the ferry crossing."
    raw = ana.put("INBOX", mail.written("Saturday", text, "skipper@boats.example"), read=False)
    bill = ana.put("INBOX", mail.of_kind("invoice"), read=False)
    address = open_page(ana, daemon, browser)

    browser.find(f"{row(bill)} a").click()
    assert Select(browser.find("#folder")).first_selected_option.text == "Invoices"
    assert browser.all("mark") and browser.all("aside .level")
    browser.press("−", "aside .terms")
    browser.press("Apply", "#preview .preview")
    browser.find("aside", "Turned down by you")

    browser.open(f"{address}/message/{wire.identity(raw)}")
    Select(browser.find("#folder")).select_by_visible_text("Travel")
    wait_until(lambda: "folder=" in browser.driver.current_url)
    browser.select(".body", "ferry crossing")
    assert "Saturday" in browser.find("#preview", "New guesses in INBOX").text
    assert len(ana.preferences.votes) == 1
    browser.press("Apply", "#preview")
    browser.find("mark", "ferry crossing")
    later = arrive(ana, daemon, mail.written("Sunday", "The ferry crossing takes an hour."))
    wait_for(ana, "Travel", later)

    browser.press("×", "aside li", "ferry crossing")
    browser.press("Apply", "#preview .preview")
    wait_until(lambda: not browser.all("mark", "ferry crossing"))
    browser.click_word(".body", "wellington")
    browser.find("#preview", "wellington")
    browser.press("Cancel", "#preview")
    browser.press("Always file this sender here")
    browser.press("Apply", "#preview .preview")
    browser.find("#toast", "skipper@boats.example")
    wait_for(ana, "Travel", arrive(ana, daemon, mail.written("Tides", "", "skipper@boats.example")))


def test_moved_lists_finds_and_fixes(ana, daemon, browser):
    address = open_page(ana, daemon, browser)
    browser.press("Moved", ".bar")
    browser.find(".empty", "Nothing has been moved yet")
    trip = arrive(ana, daemon, mail.of_kind("travel"))
    wait_for(ana, "Travel", trip)
    bill = arrive(ana, daemon, mail.of_kind("invoice"))
    wait_for(ana, "Invoices", bill)
    ana.read(bill)
    ana.learn()
    browser.open()
    assert [subject(trip), subject(bill)] == [one.text for one in browser.all(".subject")]
    browser.find(".chart", "2 messages")

    browser.find("[name=q]").send_keys(subject(bill).upper(), Keys.ENTER)
    wait_until(lambda: "q=" in browser.driver.current_url)
    assert "Invoices" in browser.find(".row .fate").text
    browser.press("To INBOX", ".row")
    wait_for(ana, "INBOX", bill)
    browser.open(f"{address}/moved")
    browser.find(".chart", "You corrected 1")


def test_a_folders_keywords_rules_forward_and_discard(ana, daemon, browser, sink):
    ana.folder("Trash")
    address = open_page(ana, daemon, browser)
    browser.press("Folders", ".bar")
    browser.press("Travel", ".rows")
    browser.find("[placeholder='from:address']").send_keys("from:Kim@elsewhere.example")
    browser.press("Always")
    browser.press("Apply", "dialog .preview")
    browser.find(".terms li", "Always with from:kim@elsewhere.example")

    browser.find("[name=address]").send_keys("me@abroad.example", Keys.ENTER)
    browser.find("dialog", "me@abroad.example")
    assert not ana.preferences.actions
    browser.press("Confirm", "dialog .preview")
    browser.find(".card", "It is also forwarded to me@abroad.example")
    wait_for(ana, "Travel", arrive(ana, daemon, mail.written("Maps", "Here they are.")))
    assert wait_until(lambda: sink.mail)[0].rcpt_tos == ["me@abroad.example"]

    browser.press("Discard…")
    browser.press("Confirm", "dialog .preview")
    browser.find(".card", "It is put in Trash")
    wait_for(ana, "Trash", arrive(ana, daemon, mail.written("More maps", "Here are more.")))
    browser.press("Stop discarding")
    browser.find(".card", "It is kept here")
    browser.press("Remove", ".terms li", "Always with")
    browser.press("Apply", "dialog .preview")
    browser.find(".terms", "None. A rule")
    assert (ana.preferences.rules, ana.preferences.votes) == ((), ())

    browser.open(f"{address}/act?do=discard+Invoices")  # a button in a reply
    browser.press("Confirm", "main")
    browser.press("Confirm", "dialog .preview")
    browser.find("h1", "To file")
    assert [action.kind for action in ana.preferences.actions] == ["discard"]


def test_suggested_folders_are_ticked_renamed_made_and_undone(home, daemon, browser):
    pile = Pile(ana := home.box())
    open_page(ana, daemon, browser)
    browser.press("Suggest folders", ".notice")
    browser.find("dialog [name=ticked][value=weavers]").click()
    name = browser.find("dialog [name=name][value=Promotions]")
    name.clear()
    name.send_keys("Ads & offers")
    browser.press("Make folders")
    browser.find("#toast .undo")
    assert sorted(ana.names()) == ["Ads & offers", "Bank", "INBOX", "Newsletters"]
    assert ana.where(pile.mail["Promotions"][0]) == ["Ads & offers"]
    assert ana.where(pile.mail["weavers"][0]) == ["INBOX"]

    browser.press("Settings", ".bar")
    browser.press("Undo", "ol.terms")
    browser.find("#toast", "Undone")
    ana.imap.logout()
    ana.imap = home.server.client(ana.login)  # Dovecot lists a Maildir anew at each login
    assert ana.names() == ["INBOX"]
    wait_for(ana, "INBOX", pile.mail["Promotions"][0], pile.mail["Bank"][-1])


def test_profiles_and_settings_are_edited_and_undone(ana, daemon, browser):
    open_page(ana, daemon, browser)
    browser.press("Profile", ".bar")
    for kind in ("Rules", "Linear", "Prototype"):
        browser.press(kind, ".kinds")
        browser.find(".kinds [aria-current]", kind)
        chip = browser.find(".profile[data-name=Travel] .chip")
        assert chip.text.startswith(("+", "−")) == (kind == "Linear")  # not by colour alone
    browser.press("Let this profile decide")
    browser.press("", "dialog .buttons")
    browser.find(".tag", "This profile decides")
    chip = browser.find(".profile[data-name=Travel] .chip")
    term = chip.get_attribute("value")
    chip.click()
    browser.press("", "dialog .buttons")
    wait_until(lambda: not browser.all(f".profile[data-name=Travel] .chip[value='{term}']"))
    assert ana.preferences.profile == "prototype"

    browser.press("Settings", ".bar")
    Select(browser.find("#caution")).select_by_value("high")
    wait_until(lambda: len(browser.all("ol.terms li")) == 3)
    Select(browser.find("#tidy")).select_by_value("3600")
    browser.press("Cancel", "dialog .preview")
    wait_until(lambda: Select(browser.find("#tidy")).first_selected_option.text == "Never")
    browser.press("Pause")
    browser.find(".notice", "Paused")
    bill = arrive(ana, daemon, mail.of_kind("invoice"))
    assert ana.learn().where(bill) == ["INBOX"]
    browser.all("ol.terms button")[-1].click()
    browser.press("", "dialog .buttons")
    browser.find("ol.terms", "Nothing yet")
    said = ana.preferences
    assert (said.paused, said.caution, said.profile, said.votes) == (False, "normal", None, ())
    wait_for(ana, "Invoices", arrive(ana, daemon, mail.of_kind("invoice")))

    browser.press("Sign out")
    browser.find("#address")


def test_hostile_text_stays_text_on_a_phone_and_two_users_stay_apart(ana, home, daemon, browser):
    html = f"<script>alert(1)</script><img src='http://127.0.0.1:1/x'>Pay {'x' * 400} <b>now</b>"
    sender = '"<i>Eve</i>" <eve@evil.example>'
    for _ in range(10):
        ana.put(HOSTILE_FOLDER, mail.written(HOSTILE, sender=sender, html=html))
    raw = ana.put("INBOX", mail.written(HOSTILE + "y" * 200, sender=sender, html=html), False)
    bob = home.box(mail.BOB).fill(3, {"travel": "Bob's trips"})
    his = bob.put("INBOX", mail.written("Only for Bob"))
    bob.learn()
    browser.resize(390, 800, "dark")
    address = open_page(ana, daemon, browser)

    def check(wanted):
        browser.find("main", wanted)
        assert not browser.all("main :is(img, script, [onclick], i:not(.level i))")
        assert not browser.overflows
        assert "Bob" not in browser.driver.page_source

    check(HOSTILE)
    browser.find(f"{row(raw)} a").click()
    check("Keywords for")
    browser.press(HOSTILE_FOLDER, "article")
    browser.find("#toast", HOSTILE_FOLDER)
    wait_for(ana, HOSTILE_FOLDER, raw)
    for path in ("/moved?q=<img", "/profile?kind=linear", "/settings", "/folders"):
        browser.open(address + path)
        check(HOSTILE_FOLDER)
    browser.press(HOSTILE_FOLDER, ".rows")
    check("Rules")
    browser.open(f"{address}/message/{wire.identity(his)}")
    check("Back to your mail")

    browser.sign_in(page.link_for(bob))
    assert "evil" not in browser.driver.page_source
    browser.find(f"{row(his)} .pick").click()
    browser.press("Bob's trips", "#picker")
    wait_for(bob, "Bob's trips", his)


def test_on_trial_it_shows_its_guesses_and_moves_nothing(ana, home, daemon, browser):
    home.configure(sorting={"trial": True, "opt_in": True})
    older = ana.put("INBOX", mail.of_kind("invoice"), read=False, days_ago=1)
    bill = ana.put("INBOX", mail.of_kind("invoice"), read=False)
    open_page(ana, daemon, browser)
    assert not browser.find(f"{row(bill)} button", "Invoices").is_enabled()
    browser.press("Switch on")
    wait_until(lambda: not browser.all(".notice"))
    ActionChains(browser.driver).double_click(browser.find(f"{row(bill)} .guess")).perform()
    browser.find("#toast .undo")
    wait_until(lambda: browser.is_idle)
    assert (ana.where(bill), ana.where(older)) == (["Invoices"], ["INBOX"])
