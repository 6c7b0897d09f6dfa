"""Debian's Chromium, driven as a person would."""

import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By

from tests.support.home import wait_until

_DRIVER, _CHROMIUM = shutil.which("chromedriver"), shutil.which("chromium")
IS_THERE = bool(_DRIVER and _CHROMIUM)
_OPTIONS = (
    "--headless=new",
    "--no-sandbox",  # which root cannot have
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_RANGE = """
const [selector, text] = arguments, place = document.querySelector(selector), range = new Range();
const node = [...place.childNodes].find((one) => one.nodeValue?.includes(text));
place.scrollIntoView({block: "center"});
getSelection().removeAllRanges();
range.setStart(node, node.nodeValue.indexOf(text));
range.setEnd(node, range.startOffset + text.length);
"""


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _CHROMIUM
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for option in _OPTIONS:
        options.add_argument(option)
    driver = webdriver.Chrome(options, webdriver.ChromeService(_DRIVER))
    try:
        yield Browser(driver)
    finally:
        driver.quit()


class Browser:
    def __init__(self, driver):
        self.driver = driver
        self.resize(1280, 900)

    def resize(self, width, height, scheme="light", scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def forget(self):
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        self.errors()

    def open(self, url=None):
        """Or load the same page again. What was pressed has had its answer by then."""
        wait_until(lambda: self.is_idle, 30)
        if url:
            self.driver.get(url)
        else:
            self.driver.refresh()

    def sign_in(self, link):
        self.open(link)
        self.press("Sign in")
        self.find(".bar nav")

    def all(self, selector, text="", within=None):
        """Those that are shown, and have the text."""
        script = (
            "return [...(arguments[2] ?? document).querySelectorAll(arguments[0])]"
            ".filter((one) => one.checkVisibility() && one.textContent.includes(arguments[1]))"
        )
        return self.driver.execute_script(script, selector, text, within)

    def find(self, selector, text="", within=None):
        return wait_until(lambda: self.all(selector, text, within), 30)[0]

    def press(self, label, place="body", text=""):
        """A button or link, in the first `place` that has `text`. The script may redraw it."""

        def pressed():
            try:
                found = self.all("button, a", label, self.find(place, text))
                for one in found[:1]:
                    self.driver.execute_script("arguments[0].scrollIntoView({block:'center'})", one)
                    one.click()
            except StaleElementReferenceException:
                return False
            return found

        wait_until(pressed, 30)

    def type(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def select(self, selector, phrase):
        """As a drag of the mouse would."""
        self.driver.execute_script(f"{_RANGE} getSelection().addRange(range)", selector, phrase)

    def click_word(self, selector, word):
        script = f"{_RANGE} return range.getBoundingClientRect()"
        box, actions = (
            self.driver.execute_script(script, selector, word),
            ActionBuilder(self.driver),
        )
        middle = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        actions.pointer_action.move_to_location(*middle).click()
        actions.perform()

    @property
    def text(self):
        return self.driver.find_element(By.TAG_NAME, "body").text

    @property
    def is_idle(self):
        """Whether every form has had its answer, also one in a row that is hidden by now."""
        return self.driver.execute_script("return !document.querySelector('[aria-busy]')")

    @property
    def overflows(self):
        return self.driver.execute_script("return document.body.scrollWidth > innerWidth")

    def errors(self):
        """Since it was last asked: failed scripts, and what the page's policy has blocked."""
        said = [entry["message"] for entry in self.driver.get_log("browser")]
        return [one for one in said if "responded with a status of 4" not in one]
