"""Against `serve`, since only the real ASGI server streams, and notices a client that leaves."""

import uuid

import pytest
from playwright.sync_api import expect

from tests.browsing import assert_accessible
from tests.scripted_llm import Reply, ScriptedLLM
from tests.services import Server

PATIENCE = 120_000


class Site:
    """Replies come from `replies`; extraction is left to the built-in rules."""

    def __init__(self, server, llm):
        self.url, self.api, self.llm, self.replies = server.url, server.new_organization(), llm, []
        llm.otherwise = self._answer

    def _answer(self, call):
        if call.body.get("stream"):
            self.streaming = call
            return self.replies.pop(0)
        return {"notes": [{"kind": "exercise", "text": "Walk after dinner"}]}

    def enter(self, page):
        self.user = f"/users/{uuid.uuid4().hex}"
        self.api.put(self.user, json={}).raise_for_status()
        page.set_default_timeout(PATIENCE)
        page.goto(self.api.post(f"{self.user}/sign-in-links").json()["url"])
        page.click("main button.primary")
        page.click("nav.site >> text=Chat")


@pytest.fixture(scope="module")
def site(tmp_path_factory, encoder):
    with ScriptedLLM() as llm, Server(tmp_path_factory.mktemp("chat"), **llm.environment) as server:
        yield Site(server, llm)


def shows(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text, timeout=PATIENCE)


def say(page, text):
    page.fill("#say", text)
    page.press("#say", "Enter")


def test_a_reply_streams_in_can_be_stopped_and_asked_for_again(site, page):
    site.enter(page)
    assert_accessible(page)
    page.click(".choices >> text=Lena")
    site.replies += [Reply("<b>Glass</b> is never finished", hang_after=2), Reply(status=500), "What a craft!"]
    say(page, "I work as a glassblower.")
    shows(page, "#live", "<b>Glass</b> is")
    shows(page, ".remembered", "Remembered: I work as a glassblower")
    page.click("#stop")
    assert site.streaming.left.wait(PATIENCE / 1000)

    page.click("#answer button")
    shows(page, "#reply-error", "Your message is kept")
    page.click("#answer button")
    shows(page, "#log", "What a craft!")
    expect(page.locator("#reply-error")).to_be_hidden()
    assert_accessible(page)

    page.reload()
    assert page.locator(".bubble").all_inner_texts() == ["I work as a glassblower.", "What a craft!"]
    page.once("dialog", lambda dialog: dialog.accept())
    page.click(".own .delete")
    expect(page.locator(".bubble")).to_have_count(1, timeout=PATIENCE)


def test_a_psychologist_proposes_a_note_and_the_person_decides(site, page):
    site.enter(page)
    page.click(".choices >> text=Clara")
    site.replies.append("A walk may help.")
    say(page, "I cannot unwind in the evening.")
    shows(page, "#notes", "Clara suggests this note")
    assert_accessible(page)
    page.click("text=No, thanks")
    page.click("text=Suggest a note")
    expect(page.locator("#note-text")).to_have_value("Walk after dinner", timeout=PATIENCE)
    assert not site.api.get(f"{site.user}/memories").json()["items"]
    page.click("text=Keep this note")
    shows(page, "#notes .list", "Walk after dinner")
