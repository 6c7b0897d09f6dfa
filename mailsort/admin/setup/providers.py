"""List the IMAP and SMTP settings of the large mail providers, for `setup`.

mailsort has not been run against any of these providers. `takes_plus` is set only where every
account accepts ana+anything@ without a setting.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Server:
    url: str
    relay: str = ""
    login: str = ""  # if it is not the address
    takes_plus: bool = False
    needs_token: bool = False
    advice: str = ""  # on the password

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


@dataclass(frozen=True)
class _Provider:
    server: Server
    domains: str  # of its own addresses
    exchangers: str = ""  # patterns for the MX hosts of the domains that it hosts


def _app_password(name: str, where: str) -> str:
    return f"{name} needs an app password, not your usual one. Make one at {where}"


def _microsoft(relay: str) -> Server:
    advice = (
        "Microsoft takes no passwords over IMAP. It needs a command that prints an OAuth 2 token,"
        " such as `oama access ADDRESS` from https://github.com/pdobsan/oama"
    )
    return Server("imaps://outlook.office365.com", relay, "", True, True, advice)


def _usual(domain: str, advice: str, takes_plus: bool = False, kind: str = "") -> Server:
    imap, smtp = f"imaps://imap{kind}.{domain}", f"smtps://smtp{kind}.{domain}"
    return Server(imap, smtp, takes_plus=takes_plus, advice=advice)


_GMAIL = _app_password("Gmail", "https://myaccount.google.com/apppasswords")
_ICLOUD = _app_password("iCloud", "https://account.apple.com, under Sign-In and Security")
_YAHOO = _app_password("Yahoo", "https://login.yahoo.com/account/security")
_AOL = _app_password("AOL", "https://login.aol.com/account/security")
_FASTMAIL = _app_password("Fastmail", "https://app.fastmail.com/settings/security")
_ALLOW_IMAP = "First allow IMAP in the settings of your webmail."
_TWO_FACTORS = f"{_ALLOW_IMAP} With two-factor sign-in, make an app password there too."
_NETEASE = f"{_ALLOW_IMAP} That gives you an authorisation code, which is the password here."
_PROTON = "Proton Mail Bridge must run on this machine. Use the password that Bridge shows."

_PROVIDERS = (
    _Provider(
        _usual("gmail.com", _GMAIL, takes_plus=True),
        "gmail.com googlemail.com",
        "*.google.com *.googlemail.com",
    ),
    _Provider(_microsoft("smtp://smtp.office365.com"), "", "*.mail.protection.outlook.com"),
    _Provider(
        _microsoft("smtp://smtp-mail.outlook.com"),
        "outlook.com hotmail.com hotmail.co.uk hotmail.de hotmail.fr live.com msn.com",
        "*.olc.protection.outlook.com",
    ),
    _Provider(
        Server("imaps://imap.mail.me.com", "smtp://smtp.mail.me.com", advice=_ICLOUD),
        "icloud.com me.com mac.com",
        "*.mail.icloud.com",
    ),
    _Provider(
        _usual("mail.yahoo.com", _YAHOO),
        "yahoo.com yahoo.co.uk yahoo.de yahoo.fr ymail.com rocketmail.com",
        "mta*.am0.yahoodns.net mx-eu.mail.am0.yahoodns.net",
    ),
    _Provider(_usual("aol.com", _AOL), "aol.com aim.com", "mx-aol.mail.*.yahoodns.net"),
    _Provider(
        _usual("fastmail.com", _FASTMAIL, takes_plus=True),
        "fastmail.com fastmail.fm",
        "*.messagingengine.com",
    ),
    _Provider(
        Server("imaps://imap.gmx.net", "smtps://mail.gmx.net", advice=_TWO_FACTORS),
        "gmx.net gmx.de gmx.at gmx.ch",
    ),
    _Provider(
        Server("imaps://imap.gmx.com", "smtps://mail.gmx.com", advice=_TWO_FACTORS), "gmx.com"
    ),
    _Provider(Server("imaps://imap.web.de", "smtp://smtp.web.de", advice=_TWO_FACTORS), "web.de"),
    _Provider(_usual("zoho.com", _TWO_FACTORS), "zoho.com zohomail.com"),
    _Provider(_usual("zoho.eu", _TWO_FACTORS), "zoho.eu zohomail.eu"),
    _Provider(_usual("zoho.com", _TWO_FACTORS, kind="pro"), "", "mx*.zoho.com"),
    _Provider(_usual("zoho.eu", _TWO_FACTORS, kind="pro"), "", "mx*.zoho.eu"),
    *(_Provider(_usual(one, _NETEASE), one) for one in ("163.com", "126.com", "yeah.net")),
    _Provider(
        Server("imap://127.0.0.1:1143", "smtp://127.0.0.1:1025", takes_plus=True, advice=_PROTON),
        "proton.me protonmail.com protonmail.ch pm.me",
        "*.protonmail.ch",
    ),
)


def by_domain(domain: str) -> Server | None:
    return next((one.server for one in _PROVIDERS if domain in one.domains.split()), None)


def by_exchanger(host: str) -> Server | None:
    for one in _PROVIDERS:
        if any(fnmatchcase(host, pattern) for pattern in one.exchangers.split()):
            return one.server
    return None


def by_url(url: str, domain: str) -> Server | None:
    """The domain tells two providers with one IMAP server apart."""
    candidates = [by_domain(domain), *(one.server for one in _PROVIDERS)]
    return next((server for server in candidates if server and server.url == url), None)
