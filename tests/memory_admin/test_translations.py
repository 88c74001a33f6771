import ast
import gettext
import json
import re
import shlex
import shutil
import subprocess
from contextlib import chdir
from html.parser import HTMLParser
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import call_command
from django.test import Client, override_settings
from django.urls import reverse

from collective.models import Fact, OrganizationRollup
from companions.accounts.models import Person, Role
from companions.language.time_phrases import parse_query
from memory_admin.admin import site
from tests.browsing import sign_in
from tests.people import day
from tests.screens import signed_in_as, text_of
from tests.services import binary

CHECKOUT = Path(__file__).parents[2]
SOURCES = ["memory_admin", "collective", "companions", "templates"]
PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%%|<[^>]+>")
in_each_language = pytest.mark.parametrize("language", [code for code, _ in settings.LANGUAGES if code != "en"])


def catalogue(language, suffix, root=CHECKOUT):
    return root / "memory_admin/locale" / language / "LC_MESSAGES" / f"django.{suffix}"


def entries(po):
    """{(context, English, English plural): translations}. Fuzzy ones are empty, as they are for a reader."""
    found = {}
    for block in po.read_text(encoding="utf-8").split("\n\n")[1:]:
        fields = re.findall(r'^(msg\S+) ((?:".*"\n?)+)', block, re.MULTILINE)
        texts = {name: ast.literal_eval(f"({quoted})") for name, quoted in fields}
        key = texts.pop("msgctxt", ""), texts.pop("msgid"), texts.pop("msgid_plural", "")
        found[key] = [""] if re.search(r"^#,.*fuzzy", block, re.MULTILINE) else list(texts.values())
    assert found
    return found


def compiled(mo):
    with mo.open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """The texts in the source, extracted from a copy, since makemessages writes beside what it reads."""
    for program in ("xgettext", "msguniq", "msgmerge", "msgfmt"):
        binary(program)
    copy = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", "locale", "data"))
    with chdir(copy), override_settings(LOCALE_PATHS=[copy / "memory_admin/locale"]):
        call_command("makemessages", locale=["es"], verbosity=0)
    return set(entries(catalogue("es", "po", copy)))


@in_each_language
def test_the_catalogue_lists_exactly_the_texts_in_the_source(marked, language):
    assert set(entries(catalogue(language, "po"))) == marked, "run `make messages`"


@in_each_language
def test_no_translation_is_empty_or_fuzzy(language):
    assert not [english for english, forms in entries(catalogue(language, "po")).items() if not all(forms)]


@in_each_language
def test_translations_keep_their_placeholders_and_markup(language):
    for (_, singular, plural), forms in entries(catalogue(language, "po")).items():
        for english, translated in zip([singular, plural] if plural else [singular], forms, strict=True):
            assert sorted(PLACEHOLDER.findall(translated)) == sorted(PLACEHOLDER.findall(english)), english


@in_each_language
def test_the_compiled_catalogue_is_up_to_date(language, tmp_path):
    fresh = tmp_path / "django.mo"
    subprocess.run([binary("msgfmt"), "--check", "--output-file", fresh, catalogue(language, "po")], check=True)
    assert compiled(catalogue(language, "mo")) == compiled(fresh), "run `make messages`"


@in_each_language
def test_the_searches_that_the_history_page_suggests_are_understood(language):
    [hint] = entries(catalogue(language, "po"))[
        "", "Try “last Tuesday”, “the trip in May” or “dentist since March”.", ""
    ]
    windows = [parse_query(example, now=day(200), language=language).window for example in re.findall("«(.*?)»", hint)]
    assert len(windows) == 3
    assert all(windows)


def test_french_punctuation_never_starts_a_line():
    texts = [text for forms in entries(catalogue("fr", "po")).values() for text in forms]
    assert not [text for text in texts if re.search(r" [:;!?»]|« ", text)]


def test_no_text_is_marked_inside_an_f_string_where_xgettext_would_miss_it():
    hidden = [
        f"{path}:{call.lineno}"
        for name in SOURCES
        for path in (CHECKOUT / name).rglob("*.py")
        if "gettext" in (source := path.read_text(encoding="utf-8"))
        for string in ast.walk(ast.parse(source))
        if isinstance(string, ast.JoinedStr)
        for call in ast.walk(string)
        if isinstance(call, ast.Call) and re.fullmatch(r"_|\w*gettext\w*", ast.unparse(call.func))
    ]
    assert not hidden


def choose(person, language, **more):
    Person.objects.filter(pk=person.pk).update(language=language, **more)
    return signed_in_as(person)


def get(client, url, browser_language="en"):
    response = client.get(url, headers={"Accept-Language": browser_language})
    assert response.status_code == 200, url
    return response


@pytest.mark.parametrize(
    ("setting", "asked", "language", "words"),
    [
        ("", "es-MX,es;q=0.9,en;q=0.5", "es", "La memoria está activada"),
        ("", "de,fr-CA;q=0.8", "fr", "La mémoire est activée"),
        ("", "de", "en", "Memory is on"),
        ("fr", "es", "fr", "La mémoire est activée"),
        ("en", "es", "en", "Memory is on"),
    ],
)
def test_a_page_is_in_the_persons_language_else_the_browsers(owner, setting, asked, language, words):
    response = get(choose(owner, setting), reverse("memory"), asked)
    assert f'<html lang="{language}">' in response.text
    assert response["Content-Language"] == language
    assert words in text_of(response)


def test_a_visitor_gets_the_browsers_language(db):
    assert "Iniciar sesión" in text_of(get(Client(), reverse("sign-in"), "es"))
    assert "Introuvable" in text_of(Client().get("/nowhere/", headers={"Accept-Language": "fr"}))


def test_refusals_that_come_before_any_view_are_in_the_persons_language(owner):
    client = Client(enforce_csrf_checks=True, headers={"Accept-Language": "es"})
    client.cookies = choose(owner, "fr").cookies
    assert "Introuvable" in text_of(client.get("/nowhere/"))
    assert "Ce formulaire a expiré." in text_of(client.post(reverse("memory-switch")))


def test_one_requests_language_does_not_reach_the_next(owner, teammate, me):
    french, undecided = choose(owner, "fr"), signed_in_as(teammate)
    for following, english in [
        (lambda: undecided.get(reverse("memory")), "Memory is on"),
        (lambda: Client().get(reverse("sign-in")), "Sign in"),
        (lambda: me.send("DELETE", "/conversations/none"), "No such conversation."),
    ]:
        assert "La mémoire est activée" in text_of(french.get(reverse("memory")))
        assert english in following().text


@pytest.mark.parametrize(
    ("language", "long_date", "short_date", "number", "percentage"),
    [
        ("en", "March 2, 2026", "3 Mar 2026", "12,345", r"\d\d%"),
        ("es", "2 de marzo de 2026", "3 mar 2026", "12 345", r"\d\d %"),
        ("fr", "2 mars 2026", "3 mars 2026", "12 345", r"\d\d %"),
    ],
)
def test_dates_and_numbers_are_written_as_the_language_does(
    owner, me, language, long_date, short_date, number, percentage
):
    me.agree("I live in Lisbon.")
    OrganizationRollup.objects.update(people=12345)
    client = choose(owner, language, role=Role.ORGANIZATION_ADMIN)
    assert long_date in text_of(get(client, f"{reverse('history')}?day=2026-03-02"))
    screen = text_of(get(client, f"{reverse('collective')}?user={owner.user_id}"))
    assert short_date in screen
    assert number in screen
    assert re.search(percentage, screen)


def test_what_a_companion_is_told_does_not_follow_the_requests_language(me):
    me.agree("I live in Lisbon.")
    english = me.told("lena")
    me.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "fr"
    assert "Conversation introuvable." in me.send("DELETE", "/conversations/none").text
    assert me.told("lena") == english


@in_each_language
def test_the_example_on_the_connect_page_is_remembered_told_and_agreed_on(owner, me, language):
    page = get(choose(owner, language), reverse("connect"))
    line, question = (json.loads(word) for word in shlex.split(page.context["examples"]["rest"]) if word[0] == "{")
    [said] = line["messages"]
    assert said["text"] != "I love jazz."
    me.agree(said["text"])
    assert [memory["text"] for memory in me.memories()] == [said["text"]]
    assert "jazz" in str(me.call("POST", "/context", question))
    assert Fact.objects.count() == 1


class MachineValues(HTMLParser):
    """The attributes that a browser or the server reads, and no person does."""

    NAMES = {"x", "y", "x1", "x2", "y1", "y2", "cx", "cy", "r", "width", "height", "viewbox", "class", "datetime"}
    NAMES |= {"id", "for", "href", "action", "value", "min", "max", "maxlength", "hx-get", "hx-post", "hx-vals"}

    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        if named.get("name") != "csrfmiddlewaretoken":
            self.found += [(tag, name, value) for name, value in attributes if name in self.NAMES]


@in_each_language
def test_coordinates_ids_form_values_and_addresses_are_the_same_in_every_language(owner, me, language):
    me.agree("I live in Lisbon.")
    me.say("sofia", "I live in Lisbon.", day(3))
    for text in ("engine cylinder", "piano melody", "engine piano"):
        me.say("lena", text, day(4))
    me.send("POST", "/imports", '{"role": "user", "text": "Good morning"}', companion="lena")
    client = choose(owner, "", role=Role.ORGANIZATION_ADMIN)
    webhook = owner.organization.webhooks.create(url="https://receiver.invalid/", events=["person.deleted"])
    drawn = {
        f"{reverse('collective')}?user={owner.user_id}": ("circle", "cx"),
        f"{reverse('associations')}?companion=lena&term=cylinder": ("line", "x2"),
        f"{reverse('history')}?day=2026-03-02": ("time", "datetime"),
        reverse("import-report", args=[owner.imports.get().uid]): ("progress", "value"),
        reverse("memory"): ("option", "value"),
        reverse("organization"): ("input", "value"),
        reverse("organization-companions"): ("button", "value"),
        reverse("organization-keys"): ("input", "maxlength"),
        reverse("access-log"): ("option", "value"),
        reverse("webhook", args=[webhook.pk]): ("input", "value"),
        reverse("checklist"): ("div", "hx-get"),
    }
    for url, expected in drawn.items():
        english, translated = (MachineValues(get(client, url, one).text).found for one in ("en", language))
        assert expected in {(tag, name) for tag, name, _ in english}, url
        assert translated == english, url


def test_django_admin_names_its_models_and_columns_in_the_staffs_language(owner, me):
    me.agree("I live in Lisbon.")
    client = choose(owner, "es", role=Role.PLATFORM_ADMIN, is_staff=True)
    assert "Claves de API" in text_of(get(client, reverse("admin:index")))
    assert "Última confirmación" in text_of(get(client, reverse("admin:collective_fact_changelist")))
    for model, page in site._registry.items():
        shown = [field for field in model._meta.fields if field.name in {*page.list_display, *(page.fields or ())}]
        names = [model._meta.verbose_name, model._meta.verbose_name_plural]
        names += [field.verbose_name for field in shown if not field.primary_key]
        assert not [name for name in names if isinstance(name, str)], "a marked name is lazy, and no plain str"


@in_each_language
def test_the_longer_words_fit_the_screen(live_server, page, owner, me, language):
    me.agree("I live in Lisbon.")
    choose(owner, language, role=Role.ORGANIZATION_ADMIN)
    sign_in(page, live_server, owner)
    page.goto(f"{live_server.url}{reverse('collective')}?user={owner.user_id}")
    too_wide = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).map(part => part.id)"
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.eval_on_selector_all("html, #overview, #people, #detail, #trace", too_wide) == []
    for name in ("checklist", "organization-companions", "organization-keys", "webhooks", "access-log", "account"):
        assert page.goto(live_server.url + reverse(name)).ok
        assert page.eval_on_selector_all("html", too_wide) == [], name
    page.goto("about:blank")  # Polling must not outlast the database.
