import re

import pytest
from playwright.sync_api import expect

from tests.browsing import assert_accessible, sign_in


@pytest.fixture
def opened(live_server, page, admin, me, passed):
    me.agree("I live in Lisbon.")
    me.say("lena", "I am vegetarian.")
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
    expect(entries).not_to_contain_text("traveller")
    expect(page.locator("#detail")).to_be_focused()
    assert_accessible(page)

    page.get_by_role("link", name="Clear selection").first.click()
    expect(entries).to_contain_text("traveller")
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


def test_the_trace_filters_and_refreshes_but_not_under_the_reader(opened, passed):
    page, entries = opened, opened.locator("#entries")
    page.select_option("select[name=event]", "promoted")
    expect(entries.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Clear filters").click()
    expect(page.locator("select[name=event]")).to_have_value("")
    address = page.url

    page.mouse.move(0, 0)
    passed("newcomer")
    page.clock.fast_forward(4000)
    expect(entries).to_contain_text("newcomer")
    assert page.url == address

    entries.locator("tbody tr").first.hover()
    passed("latecomer")
    page.clock.fast_forward(4000)
    expect(page.locator("#news")).to_be_visible()
    expect(entries).not_to_contain_text("latecomer")
    page.click("#news")
    expect(entries).to_contain_text("latecomer")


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
