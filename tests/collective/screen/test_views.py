import csv
import io
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.utils import timezone

from collective import rollups
from collective.models import PersonRollup
from collective.screen import detail, trace, views
from collective.screen.people import ORDERS
from companions.accounts.models import AccessEntry
from companions.conversations.cast import put_companion
from memory_admin import erasure
from memory_admin.queue import signals
from tests.people import Api, Someone, day, settle
from tests.screens import count_queries, text_of

PATHS = ["", "overview/", "live/", "trace.csv"]


def listed(response):
    return [row.rollup.user_id for row in response.context["people"].rows]


def events(response):
    return [entry.event for entry in response.context["trace"].items]


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode(), newline="")))


def test_only_admins_get_in_and_only_to_read(client, admin, teammate):
    for path in PATHS:
        client.logout()
        assert client.get(f"/collective/{path}").url.startswith("/sign-in/")
        client.force_login(teammate)
        assert client.get(f"/collective/{path}").status_code == 403
        client.force_login(admin)
        assert client.head(f"/collective/{path}").status_code == 200
        for method in ("POST", "PUT", "PATCH", "DELETE"):
            assert client.generic(method, f"/collective/{path}").status_code == 405


def test_a_platform_admin_sees_nothing_of_another_organization(client, passed, stranger):
    passed("ours", "lena")
    client.force_login(stranger)
    page = client.get("/collective/")
    assert (listed(page), events(page), page.context["overview"].totals.people) == ([], [], 0)
    chosen = client.get("/collective/", {"user": "ours"})
    assert (chosen.status_code, chosen.context["detail"], events(chosen)) == (404, None, [])
    assert rows_of(client.get("/collective/trace.csv")) == []
    assert client.get("/collective/trace.csv", {"user": "ours"}).status_code == 404


def test_the_detail_shows_facts_their_evidence_the_history_and_earlier_profiles(screen, me):
    me.agree("I live in Lisbon.")
    me.agree("I live in Porto.", first=5)
    page = screen(user="u-owner")
    [active], [fallen] = page.context["detail"].active.shown, page.context["detail"].history.shown
    assert "Porto" in active.fact.text and "Lisbon" in fallen.fact.text
    assert [(agent.name, lane.marks[0].x) for agent, lane in active.lanes] == [("Lena", 0), ("Marcus", 100)]
    for expected in ("75%", "Identity", "2 agents · 2 sessions", "Contradicted by something said later", "version 3"):
        assert expected in text_of(page)
    assert set(events(page)) == set(trace.MEANINGS) - {"reinforced"}
    assert "Incremental pass · checked 1, promoted 1" in text_of(page)
    first = screen(user="u-owner", version=1).context["detail"].version
    assert "Lisbon" in first.text and "Porto" not in first.text
    assert screen(user="u-owner", version=2).context["detail"].version.removed == [fallen.fact]


def test_nothing_private_reaches_the_screen(screen, me):
    me.call("PUT", "/companions/sweetheart", {"name": "Darling Zed"})
    me.say("sweetheart", "I live in Lisbon.", day(0))
    me.say("lena", "I live in Lisbon.", day(1))
    me.say("lena", "I live in Porto.", day(2))
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Sleep before midnight", "consent": True})
    everything = "".join(screen(path, user="u-owner").getvalue().decode() for path in PATHS) + screen().text
    assert "personal companion" in everything and "Lisbon" in everything
    for private in ("Olivia", "sweetheart", "Darling", "Porto", "midnight", "Doc<"):
        assert private not in everything
    assert listed(screen(q="darling")) == listed(screen(q="olivia")) == listed(screen(q="doc")) == []


def test_someone_who_only_talks_to_a_psychologist_looks_like_nobody(screen, me):
    me.say("doc", "I live in Lisbon.")
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Sleep early", "consent": True})
    assert (listed(screen()), events(screen())) == ([], [])
    assert text_of(screen(user="u-owner")).replace("u-owner", "nobody") == text_of(screen(user="nobody"))


def test_an_erased_fact_loses_its_words_at_once_even_on_an_open_page(screen, me):
    me.agree("I live in Lisbon.")
    newest = screen().context["trace"].newest
    erasure.delete_memories(me.person, me.person.memories.all())
    page, poll = screen(user="u-owner", version=1), screen("live/", user="u-owner", up_to=newest)
    assert "Lisbon" not in page.text + poll.text
    assert "Erased by the person" in page.text and "Words erased" in poll.text


def test_a_poll_holds_new_entries_back_for_a_reader_and_says_so(screen, passed):
    passed("first")
    newest = screen().context["trace"].newest
    assert not screen("live/", up_to=newest).context["news"]
    passed("second")
    held = screen("live/", up_to=newest)
    assert held.context["news"] and len(events(held)) == 1 and listed(held) == ["second", "first"]
    assert {screen("live/", up_to=value).status_code for value in ("x", "-1", "9" * 19, "²")} == {422}


def test_whoever_is_shown_words_of_facts_is_in_the_access_log_once(screen, me, admin, passed):
    def viewed():
        return list(AccessEntry.objects.filter(action="facts_viewed").values_list("actor", "person"))

    me.agree("I live in Lisbon.")
    passed("no-facts")
    screen(event="pass_completed"), screen("trace.csv").getvalue()
    assert viewed() == []
    for path, query in [("", {}), ("live/", {}), ("", {"user": "u-owner", "event": "pass_completed"})]:
        AccessEntry.objects.all().delete()
        screen(path, **query), screen(path, **query)
        assert viewed() == [(admin.pk, me.pk)]


def test_passes_that_changed_nothing_fold_into_one_row_and_paging_loses_none(screen, me, passed, monkeypatch):
    monkeypatch.setattr(views, "TRACE_ROWS_A_PAGE", 3)
    for user_id in ("a", "a"):
        passed(user_id)
    me.agree("I live in Lisbon.")
    for user_id in ("a", "b", "c", "a"):
        passed(user_id)
    first = screen()
    assert "3 people 4 passes since" in text_of(first) and "promoted 1" in text_of(first)
    second = screen(trace_after=first.context["trace"].next)
    assert [[len(run.entries) for run in page.context["trace"].runs] for page in (first, second)] == [[4, 1, 1], [1, 3]]
    assert [len(run.entries) for run in screen(event="pass_completed").context["trace"].runs] == [1, 1, 1]


def test_corroborators_of_one_name_are_told_apart(screen, me, organization):
    put_companion(organization.pk, "lena-support", name="Lena", kind="agent")
    for slug in ("pip", "bo"):
        me.call("PUT", f"/companions/{slug}", {"name": "Mine"})
    for number, slug in enumerate(["lena", "lena-support", "pip", "bo", "marcus"]):
        me.say(slug, "I live in Lisbon.", day(number))
    page = screen(user="u-owner")
    names = ["Lena (lena)", "Lena (lena-support)", "personal companion 1", "personal companion 2", "Marcus"]
    assert [agent.name for agent, _ in page.context["detail"].active.shown[0].lanes] == names
    assert {agent.name for agent in page.context["people"].rows[0].agents} == set(names)
    assert listed(screen(q="Lena (lena-support)")) == ["u-owner"]


def test_a_companion_leaves_the_screen_as_it_becomes_confidential_before_any_pass(screen, me, organization):
    me.say("desk", "I live in Lisbon.", day(-40))
    me.agree("I live in Lisbon.")
    me.call("POST", "/passes", {"kind": "deep"}, wait=True)
    assert "Desk" in screen(user="u-owner").text and listed(screen(q="desk")) == ["u-owner"]
    put_companion(organization.pk, "desk", name="Desk", kind="agent", confidential=True)
    page = screen(user="u-owner")
    assert "Desk" not in page.text and "personal companion" not in page.text and listed(screen(q="desk")) == []
    assert "2 agents · 2 sessions" in text_of(page) and page.context["detail"].active.shown[0].first_confirmed == day(0)
    [row] = Api(me.key).call("GET", "/collective/people")["items"]
    assert (row["agents"], row["personal_companions"]) == (["lena", "marcus"], 0)


def test_whoever_talks_only_to_a_confidential_companion_is_in_no_list_count_or_trace(screen, me, teammate):
    api, hr = Api(me.key), {"name": "HR", "kind": "agent"}
    api.call("PUT", "/companions/hr", hr)
    Someone(teammate).say("hr", "I live in Porto.")
    api.call("PUT", "/companions/hr", hr | {"confidential": True})
    settle()
    me.say("hr", "I live in Lisbon.")
    me.forget("Lisbon")
    me.say("hr", "I am vegetarian.")
    answers = [screen(path).getvalue().decode() for path in PATHS]
    answers += [api.send("GET", path).text for path in ("/collective/people", "/trace")]
    assert "u-owner" not in "".join(answers) and screen(user="u-owner").status_code == 404
    assert listed(screen()) == listed(screen(q="hr")) == [] and api.call("GET", "/collective")["people"] == 0

    api.call("PUT", "/companions/hr", hr | {"confidential": False})
    settle()
    assert set(listed(screen(q="hr"))) == {"u-owner", "u-teammate"}


def test_an_exact_id_comes_first_and_once_at_any_page_size(passed, me):
    for user_id in ("ana", "ana-1", "banana", "diana"):
        passed(user_id)
    for limit in (1, 2, 4, 50):
        found, cursor = [], ""
        while cursor is not None:
            page = Api(me.key).call("GET", "/collective/people", q="ana", limit=limit, cursor=cursor)
            assert len(page["items"]) <= limit
            found, cursor = found + [row["user"] for row in page["items"]], page["next"]
        assert found == ["ana", "diana", "banana", "ana-1"]


def test_search_finds_any_part_of_an_id_or_of_an_agents_name(screen, passed):
    passed("Émile_42", "lena")
    passed('50%"\\.$', "desk")
    passed("abba", "lena", "travel")
    for q, expected in {
        "éMILE": {"Émile_42"},
        "\u0301": set(),
        "emile": {"Émile_42"},
        "4": {"Émile_42"},
        "_": {"Émile_42"},
        '%"\\': {'50%"\\.$'},
        "LEN": {"Émile_42", "abba"},
        "rave": {"abba"},
        "bab": set(),
    }.items():
        assert set(listed(screen(q=q))) == expected, q


def test_every_order_pages_through_everyone_once(screen, passed):
    ids = [passed(f"p{number:02}").user_id for number in range(18)]
    PersonRollup.objects.filter(user_id="p07").update(facts=3)
    found = {}
    for sort in ORDERS:
        first = screen(sort=sort)
        found[sort] = listed(first) + listed(screen(sort=sort, people_after=first.context["people"].next))
        assert sorted(found[sort]) == ids
    first = screen(q="P", sort="-user")
    assert listed(first) + listed(screen(q="P", sort="-user", people_after=first.context["people"].next)) == ids[::-1]
    assert found["user"] == found["last_pass"] == found["-user"][::-1] == ids
    assert found["-facts"][0] == found["facts"][-1] == "p07"


def test_the_trace_narrows_by_person_event_and_the_readers_days(screen, passed, admin):
    admin.timezone = "Asia/Tokyo"
    admin.save()
    passed("early").trace.update(at=datetime(2026, 3, 1, 16, tzinfo=UTC))
    passed("late")
    assert [len(events(screen(**query))) for query in ({}, {"user": "late"}, {"event": "promoted"})] == [2, 1, 0]
    assert len(events(screen(since="2026-03-02", until="2026-03-02"))) == 1
    assert events(screen(until="2026-03-01")) == []


@pytest.mark.parametrize(
    "name", ["q", "user", "sort", "event", "since", "until", "version", "facts_page", "people_after", "trace_after"]
)
def test_a_bad_filter_or_cursor_gets_a_message(screen, passed, name):
    passed("someone")
    for value in ("\x00", "9" * 6000, *(["0001-01-01", "9999-12-31", "-1", "WzFd"] if len(name) > 4 else [])):
        page = screen(**{name: value})
        assert (page.status_code, listed(page)) == (400, ["someone"]), value
        assert "was ignored" in page.text
    assert screen("trace.csv", **{name: "\x00"}).status_code == 400


def test_the_csv_holds_the_whole_filtered_trace_with_no_words_and_no_formula(screen, me, passed, monkeypatch):
    monkeypatch.setattr(trace, "CSV_BATCH", 2)
    me.agree("I live in Lisbon.")
    passed("=1+1")
    rows = rows_of(screen("trace.csv"))
    assert len({row["id"] for row in rows}) == me.person.trace.count() + 1
    assert (rows[0]["user"], rows[0]["kind"], rows[0]["checked"]) == ("'=1+1", "incremental", "1")
    assert "Lisbon" not in str(rows)
    assert [row["confidence"] for row in rows_of(screen("trace.csv", event="promoted", user="u-owner"))] == ["0.75"]


def test_the_number_of_queries_does_not_grow_with_the_rows(screen, client, me, passed):
    def counts():
        return [count_queries(client, f"/collective/?{query}") for query in ("", "q=len", "user=u-owner")]

    me.agree("I live in Lisbon.")
    few = counts()
    me.agree("I am vegetarian.")
    for number in range(20):
        passed(f"p{number}", "lena", "desk")
    assert counts() == few


def test_many_facts_come_in_pages(screen, me, monkeypatch):
    monkeypatch.setattr(detail, "FACTS_A_PAGE", 1)
    me.agree("I live in Lisbon. I am vegetarian.")
    pages = [screen(user="u-owner", facts_page=number) for number in (1, 2)]
    assert len({shown.fact.pk for page in pages for shown in page.context["detail"].active.shown}) == 2
    assert "facts_page=2" in pages[0].text


def test_the_overview_tells_of_the_worker_the_encoder_and_the_llm(screen, passed):
    passed("someone")
    assert "The worker is not running" in screen("overview/").text
    signals.signal(signals.WORKER, "unavailable")
    signals.signal(signals.LLM_TROUBLE, "timeout")
    page = screen("overview/")
    assert "The worker is not running" not in page.text
    assert "by their words alone" in page.text and "The LLM has been failing" in page.text
    assert page.context["chart"].totals["pass_completed"] == 1


def test_someone_whose_first_pass_fails_is_listed_as_failing(screen, owner, passed):
    passed("fine")
    said = {"text": "Keeps bees", "said_at": timezone.now()}
    owner.memories.create(category="other", frame={}, **said).observations.create(person=owner, **said)
    rollups.mark_failing(owner, "KeyError")
    page = screen(failing="True", user="u-owner")
    assert listed(page) == ["u-owner"] and "KeyError" in page.text
    assert (page.context["overview"].failing, page.context["overview"].totals.people) == (1, 2)


def test_with_the_module_off_a_card_names_both_settings(screen, passed, settings):
    passed("someone")
    settings.COLLECTIVE_MEMORY_ENABLED = False
    card = text_of(screen())
    assert "COLLECTIVE_MEMORY_ENABLED false" in card and "someone" not in card
    assert ("DATABASE_URL not set" if connection.vendor == "sqlite" else "DATABASE_URL set") in card
