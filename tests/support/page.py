"""The page of a running daemon, asked over plain HTTP."""

import http.client
import re
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from selectolax.lexbor import LexborHTMLParser

from tests.support.daemon import free_port
from tests.support.home import wait_until


def start(daemon, **web):
    """Returns where it listens."""
    listen, starts = f"127.0.0.1:{free_port()}", daemon.log.count("the page is at")
    daemon.start(web={"listen": listen} | web)
    wait_until(lambda: daemon.log.count("the page is at") > starts)
    return listen


def link_in(text):
    return re.search(r"https?://\S+/sign-in/[\w-]+", text)[0]


def link_for(box):
    return link_in(box.tell("page"))


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    html: str

    @property
    def text(self):
        return " ".join(LexborHTMLParser(self.html).body.text().split())

    def values(self, name):
        found = LexborHTMLParser(self.html).css(f"input[name={name}]")
        return [one.attributes["value"] for one in found]


class Visitor:
    def __init__(self, listen):
        self.listen, self.cookies, self.key = listen, {}, ""

    def ask(self, method, url, fields=None, **headers):
        parts = urlsplit(url)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        connection = http.client.HTTPConnection(self.listen, timeout=120)
        try:
            body = urlencode(fields, doseq=True) if fields is not None else None
            connection.request(method, f"{parts.path}?{parts.query}", body, headers)
            answer = connection.getresponse()
            for cookie in answer.headers.get_all("Set-Cookie", ()):
                name, _, value = cookie.partition(";")[0].partition("=")
                self.cookies[name] = value
            return Answer(answer.status, answer.headers, answer.read().decode())
        finally:
            connection.close()

    def get(self, url, **headers):
        return self.ask("GET", url, **headers)

    def post(self, url, **fields):
        return self.ask("POST", url, {"key": self.key} | fields)

    def sign_in(self, link):
        assert self.post(link).status == 303
        self.key = re.search(r'name="form-key" content="(\w+)"', self.get("/").html)[1]
        return self

    @property
    def is_signed_in(self):
        return self.get("/settings").status == 200
