import re

import pytest
from playwright.sync_api import expect

from tests.browsing import assert_accessible, sign_in
from tests.people import day

MISSING = "Why a fact may be missing"


@pytest.fixture
def opened(live_server, page, admin, me, passed):
    me.agree("I live in Lisbon.")
    me.say("sofia", "I am vegetarian.")
    passed("traveller-" + "7" * 200, "desk")
    page.clock.install()
    sign_in(page, live_server, admin)
    page.wait_for_load_state()
    yield page
    page.goto("about:blank")


def test_search_select_clear_selection_and_back(opened):
    page = opened
    people, search, entries = page.locator(".people tbody tr"), page.get_by_role("searchbox"), page.locator("#entries")
    expect(people).to_have_count(2)
    page.evaluate("window.sameDocument = true")

    search.press_sequentially("mar")
    expect(page).to_have_url(re.compile(r"\?q=mar$"))
    page.keyboard.type("cus")
    expect(page).to_have_url(re.compile(r"\?q=marcus$"))
    expect(people).to_have_count(1)

    people.first.click()
    expect(page).to_have_url(re.compile(r"\?q=marcus&user=u-owner$"))
    expect(page.locator("#facts")).to_contain_text("Lisbon")
    expect(entries).not_to_contain_text("2 people")
    expect(page.locator("#detail")).to_be_focused()
    assert_accessible(page)

    page.get_by_role("link", name="Clear selection").first.click()
    expect(entries).to_contain_text("2 people")
    expect(page.locator("#facts")).to_have_count(0)
    assert page.evaluate("window.sameDocument")

    page.go_back()
    expect(page.locator("#facts")).to_contain_text("Lisbon")
    expect(search).to_have_value("marcus")
    page.go_back()
    expect(page.locator("#detail")).to_contain_text("Select a person")
    page.go_back()
    expect(people).to_have_count(2)
    expect(search).to_have_value("")
    assert "Lisbon" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def polled(page):
    """Moves the clock on to the next poll, and waits until its answer is in the page."""
    page.evaluate("() => { window.answered = new Promise(done => htmx.on('#poll', 'htmx:afterRequest', done)) }")
    page.clock.fast_forward(4000)
    page.evaluate("async () => { await window.answered }")


def test_the_screen_refreshes_without_disturbing_its_reader(opened, me, passed):
    page, entries, row = opened, opened.locator("#entries"), opened.locator(f"#row-{me.pk}")
    page.select_option("select[name=event]", "promoted")
    expect(entries.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Clear filters").click()
    expect(page.locator("select[name=event]")).to_have_value("")
    row.click()
    expect(page.locator("#facts")).to_contain_text("75%")
    address = page.url

    page.mouse.move(0, 0)
    row.get_by_role("link").focus()
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#missing-title'))")
    page.evaluate("scrollTo(0, 120)")
    passed("newcomer")
    me.say("lena", "I live in Porto.", day(5))
    polled(page)
    expect(page.locator("#history")).to_contain_text("Lisbon")
    expect(page.locator("#facts")).not_to_contain_text("75%")
    expect(page.locator("#people")).to_contain_text("newcomer")
    expect(entries).to_contain_text("Discrepancy")
    expect(row.get_by_role("link")).to_be_focused()
    assert page.evaluate("[scrollY, getSelection().toString(), location.href]") == [120, MISSING, address]

    entries.locator("tbody tr").first.hover()
    me.forget("Lisbon")
    me.agree("I am vegetarian.", first=6)
    polled(page)
    assert "Lisbon" not in page.content() and "vegetarian" not in entries.inner_text()
    page.click("#news")
    expect(entries).to_contain_text("vegetarian")

    page.route("**/live/**", lambda route: route.abort(), times=1)
    polled(page)
    expect(page.locator("#failure")).to_contain_text("The server did not answer")
    polled(page)
    expect(page.locator("#failure")).to_be_hidden()

    page.evaluate("window.sameDocument = true")
    page.get_by_role("link", name="newcomer").click()
    expect(page.locator("#detail-title")).to_have_text("newcomer")
    assert page.evaluate("window.sameDocument")


def test_settings_and_django_admin_work_under_the_content_security_policy(live_server, page, admin, owner):
    admin.is_staff = True
    admin.save()
    sign_in(page, live_server, admin)
    page.goto(f"{live_server.url}/organization/")
    page.get_by_role("button", name="Create a link").click()
    expect(page.locator("code.invitation")).to_contain_text("/link/")
    assert_accessible(page)
    page.get_by_role("searchbox").fill("olivia")
    expect(page.locator(".member")).to_have_count(1)
    page.get_by_role("button", name="Deactivate").click()
    expect(page.locator(".member")).to_contain_text("Deactivated")

    page.goto(f"{live_server.url}/admin/conversations/companion/")
    page.check("#action-toggle")
    page.select_option("[name=action]", "retire")
    page.click("button[name=index]")
    expect(page.locator(".messagelist")).to_contain_text("Their evidence is kept")
    page.goto(f"{live_server.url}/admin/accounts/invitation/add/")
    expect(page.locator("#id_role")).to_be_visible()
