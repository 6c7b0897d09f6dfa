"""The lines that put the page behind a web server. mailsort never edits that server's config."""

from urllib.parse import urlsplit

from mailsort.config import Web

HOW_TO_GET_IT = "For the users' page, run this again with --page https://HOST/sort: docs/page.md."


def lines(web: Web) -> list[str]:
    """The access log is off, since it would hold sign-in links."""
    if not web.url:
        return [f"The page is at {web.address}, for this host alone."]
    url = urlsplit(web.address)
    return [
        f"For the page, put this in nginx's server block for {url.scheme}://{url.netloc}:",
        "",
        f"    location {url.path}/ {{",
        f"        proxy_pass http://{web.listen};",
        "        access_log off;",
        "    }",
    ]
