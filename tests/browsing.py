"""What browser tests share."""

from axe_playwright_python.sync_playwright import Axe

from companions.accounts.links import issue_link
from companions.accounts.models import Link


def sign_in(page, live_server, person):
    page.goto(live_server.url + issue_link(Link.Purpose.SIGN_IN, person=person)[1])
    page.click("main button.primary")
    page.wait_for_selector("nav.site")


def assert_accessible(page):
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        serious = [
            (found["id"], [node["target"] for node in found["nodes"]])
            for found in Axe().run(page, options={"preload": False}).response["violations"]
            if found["impact"] in ("serious", "critical")
        ]
        assert not serious, (scheme, serious)
