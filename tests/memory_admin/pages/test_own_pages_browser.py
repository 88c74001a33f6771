"""The person's own pages in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.browsing import assert_accessible, sign_in
from tests.people import day, settle


@pytest.fixture
def site(page, live_server, owner):
    sign_in(page, live_server, owner)
    return page


def go(page, name):
    page.locator("nav.site").get_by_role("link", name=name, exact=True).click()
    expect(page.locator("h1")).to_have_text(name)


def press(place, name):
    """Once HTMX has wired up what it last put on the page."""
    page = getattr(place, "page", place)
    expect(page.locator(".htmx-request, .htmx-added, .htmx-settling")).to_have_count(0)
    place.get_by_role("link", name=name, exact=True).or_(place.get_by_role("button", name=name, exact=True)).click()


def ask_what_marcus_is_told(page):
    go(page, "Memory")
    press(page, "What will Lena be told?")
    page.wait_for_url("**/preview/**")
    page.get_by_label("If I say…").fill("How is my job going?")
    page.get_by_label("Companion", exact=True).select_option(label="Marcus")
    expect(page.locator("h1")).to_have_text("What will Marcus be told?")
    return page.locator("#told pre")


def test_marcus_knows_the_job_that_lena_was_told_of_until_it_is_deleted(site):
    go(site, "Chat")
    site.get_by_role("link", name=re.compile("Lena")).first.click()
    site.get_by_placeholder("Write a message").fill("I just started a new job as a nurse at Halvorsen Clinic.")
    with site.expect_response("**/chat/send/**"):
        press(site, "Send")
    settle()
    expect(ask_what_marcus_is_told(site)).to_contain_text("Halvorsen")
    assert_accessible(site)

    go(site, "Memory")
    job = site.locator("li.memory", has_text="Halvorsen")
    expect(job).to_contain_text("Lena heard it")
    press(job, "Delete")
    expect(job).to_contain_text("withheld from companions")
    press(job, "Delete this memory")
    expect(site.locator("main")).to_contain_text("Memory deleted")
    expect(job).to_have_count(0)
    # The trade is a claim of its own, and stays.
    told = ask_what_marcus_is_told(site)
    expect(told).not_to_contain_text("Halvorsen")
    expect(told).to_contain_text("nurse")

    go(site, "History")
    press(site, "With Lena")
    expect(site.locator(".line", has_text="Halvorsen")).to_contain_text("Withheld")


def test_memories_are_searched_corrected_added_and_switched_off_in_place(site, me):
    me.agree("I live in Málaga.")
    me.say("lena", "I am vegetarian.", day(2))
    site.reload()
    rows = site.locator("li.memory")
    site.get_by_label("Search memories").fill("malaga")
    expect(rows).to_have_count(1)
    site.reload()
    expect(rows).to_have_count(1)

    press(rows, "Delete")
    expect(rows.get_by_role("link", name="Cancel")).to_be_focused()
    site.keyboard.press("Escape")
    expect(rows.get_by_role("link", name="Delete")).to_be_focused()

    press(rows, "Correct")
    rows.get_by_label("In your words").fill("My card is 4111 1111 1111 1111")
    press(rows, "Save")
    expect(rows).to_contain_text("never remembered")
    assert_accessible(site)
    rows.get_by_label("In your words").fill("I live near Málaga")
    press(rows, "Save")
    expect(rows.locator(".words")).to_have_text("I live near Málaga")

    site.locator("#add textarea").fill("I play the oboe")
    press(site, "Add")
    expect(rows).to_have_count(3)
    site.get_by_role("switch").click()
    expect(site.get_by_role("switch")).not_to_be_checked()
    assert not me.person.memory_enabled


def test_history_is_searched_browsed_pinned_and_deleted_from(site, me):
    me.say("lena", "Which ferry goes to Bergen overnight?", day(0), "c")
    me.say("lena", "Good morning", day(40), "c")
    go(site, "History")
    press(site.locator(".topic", has_text="ferry"), "Pin")
    expect(site.locator("#topics")).to_contain_text("Pinned")
    press(site, "March 2026")
    press(site, "March 2, 2026: 1 line")
    expect(site.locator(".line")).to_contain_text("Bergen")

    site.get_by_label("Search your history").fill("ferry in March 2026")
    press(site, "Search")
    expect(site.locator("#window")).to_contain_text("March 1, 2026 to March 31, 2026")
    assert_accessible(site)
    site.go_back()
    expect(site.locator("#results h2")).to_contain_text("March 2, 2026")
    site.go_forward()

    press(site.locator(".line", has=site.locator("mark")), "With Lena")
    line = site.locator(".line.chosen")
    expect(line.locator("mark")).to_have_text("ferry")
    press(line, "Delete")
    expect(line).to_contain_text("cannot be undone")
    assert_accessible(site)
    press(line, "Delete this line")
    expect(site.locator(".line")).to_have_count(1)


def test_a_companion_and_its_key_are_created_and_deleted_at_phone_width(site, me):
    site.set_viewport_size({"width": 390, "height": 800})
    name = "Pip" * 30
    go(site, "Companions")
    press(site, "Create a companion")
    site.get_by_label("Name").fill(name)
    press(site, "Create")
    expect(site.locator("#own li")).to_contain_text(name)
    assert site.evaluate("document.documentElement.scrollWidth") == 390
    assert_accessible(site)

    go(site, "Account")
    site.get_by_label("What it reaches").select_option(label=f"Only {name}")
    press(site, "Create a key")
    expect(site.locator("#secret")).to_contain_text("map_")
    assert site.evaluate("document.documentElement.scrollWidth") == 390
    assert_accessible(site)

    go(site, "Companions")
    press(site.locator("#own"), "Delete")
    expect(site.locator("#own")).to_contain_text("The API key bound to it is revoked")
    press(site, "Delete this companion")
    expect(site.locator("#own li")).to_have_count(0)


def test_deleting_is_confirmed_without_javascript(browser, live_server, me, owner):
    me.say("lena", "I live in Lisbon.")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        sign_in(page, live_server, owner)
        press(page, "Delete")
        expect(page.locator("h1")).to_have_text("Delete this memory?")
        assert me.texts() == ["I live in Lisbon"]
        press(page, "Delete this memory")
        expect(page.locator("main")).to_contain_text("Nothing is remembered yet")


def test_the_account_is_deleted_and_the_password_form_is_reached_from_signing_in(site, settings):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    go(site, "Account")
    press(site, "Delete my account…")
    site.get_by_label("I understand").check()
    assert_accessible(site)
    press(site, "Delete my account")
    expect(site.locator("main")).to_contain_text("Your account is deleted")
    press(site, "Forgot your password?")
    expect(site.get_by_label("E-mail")).to_be_focused()
    assert_accessible(site)
