"""The tutorial, followed in a browser and a shell from an empty install. TUTORIAL_IMAGES=1 takes its pictures again."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browsing import assert_accessible
from tests.services import Server, binary, eventually

DOCS = Path(__file__).parents[1] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text()
START, DEFINITIONS, *COMMANDS = re.findall(r"^```sh\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)
DESKTOP, PHONE = {"width": 1120, "height": 780}, {"width": 390, "height": 800}


@pytest.fixture
def server(tmp_path, encoder):
    assert START.endswith("/memory-admin serve\n")
    with Server(tmp_path) as running:
        yield running


def run(commands):
    binary("curl")
    environment = os.environ | {"no_proxy": "127.0.0.1"}
    return subprocess.run(["sh", "-ec", commands], env=environment, capture_output=True, text=True, check=True).stdout


def test_the_tutorial_leads_from_an_empty_install_to_a_collective_fact(server, page):
    pictured = []

    def picture(name):
        pictured.append(name)
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], name
        page.set_viewport_size(DESKTOP)
        if os.environ.get("TUTORIAL_IMAGES"):
            page.screenshot(path=DOCS / "images" / f"{name}.png")

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()
        page.wait_for_load_state()

    def visit(name):
        page.locator("nav.site").get_by_role("link", name=name, exact=True).click()
        page.wait_for_load_state()

    def run_connects_example(slug):
        visit("Connect")
        page.select_option("select", slug)
        expect(page.locator("#rest")).to_contain_text(f'"{slug}"')
        press("Create a key and fill it in")
        key = page.inner_text("#key")
        page.click("[data-copy=rest]")
        eventually(lambda: key in page.evaluate("navigator.clipboard.readText()"))
        assert "jazz" in run(page.evaluate("navigator.clipboard.readText()"))

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Europe/Lisbon"})
    page.goto(re.search(r"http://\S+/link/\S+", server.log.read_text())[0])
    page.fill("[name=organization_name]", "Acme")
    for name, value in {"login": "ada", "password1": "a long phrase 9", "password2": "a long phrase 9"}.items():
        page.fill(f"[name={name}]", value)
    press("Continue")
    expect(page.locator("#count")).to_have_text("0 of 5 done.")
    picture("checklist")
    checklist = page.context.new_page()
    checklist.clock.install()
    checklist.goto(page.url)

    press("Add companions", "link")
    for name, kind in [("Lena", "companion"), ("Desk", "agent")]:
        press("Add a companion or agent", "link")
        expect(page.get_by_label("Name:")).to_be_focused()
        page.keyboard.type(name)
        page.check(f"[name=kind][value={kind}]")
        page.keyboard.press("Enter")
        expect(page.locator("#companions .list")).to_contain_text(name)
    picture("companions")

    run_connects_example("lena")
    picture("connect")
    assert_accessible(page)
    page.reload()
    visit("Memory")
    expect(page.locator("main .list").first).to_contain_text("jazz")
    picture("memory")
    checklist.clock.fast_forward(3000)
    expect(checklist.locator("#count")).to_have_text("4 of 5 done.")
    checklist.close()

    run_connects_example("desk")
    visit("Collective memory")
    page.click(".people tbody tr")
    expect(page.locator("#facts")).to_contain_text(re.compile("jazz.*Lena.*Desk", re.DOTALL))
    expect(page.locator("nav.site")).not_to_contain_text("Get started")
    page.locator("#workspace").evaluate("part => part.scrollIntoView()")
    picture("consensus")
    visit("Account")
    expect(page.locator("#keys li")).to_have_count(2)
    expect(page.locator("[name=timezone]")).to_have_value("Europe/Lisbon")

    visit("Organization")
    press("API keys", "link")
    press("Create a key")
    defined = DEFINITIONS.replace("http://127.0.0.1:8000", server.url).replace("YOUR_KEY", page.inner_text("#secret"))
    assert COMMANDS
    for commands in COMMANDS:
        printed = run(defined + commands)
        for verb, words in re.findall(r"# (prints|does not print): (.+)", commands):
            assert (words in printed) == (verb == "prints"), printed
        assert '"detail"' not in printed or "-X DELETE" in commands, printed
    assert re.findall(r"\(images/(\w+)\.png\)", TUTORIAL) == pictured
    assert all((DOCS / "images" / f"{name}.png").exists() for name in pictured)
