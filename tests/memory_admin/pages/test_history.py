from datetime import UTC, datetime

import pytest
from django.urls import reverse

from memory_admin.pages.history import browsing, conversations, topics
from tests.people import day
from tests.screens import count_queries, link_in, signed_in_as, text_of

PAGE = "/history/"


@pytest.fixture
def client(owner):
    return signed_in_as(owner)


def texts(response):
    return [shown.message.text for shown in response.context["lines"]]


def test_an_empty_history_says_what_will_appear(client):
    assert "kept here, exactly as it was said" in text_of(client.get(PAGE))
    assert "No line matches" in text_of(client.get(PAGE, {"q": "boat"}))


def test_results_come_in_time_order_with_matches_marked_and_text_escaped(client, me):
    me.say("lena", "The boats <script>x</script> left at dawn", day(2))
    me.say("marcus", "That café has a boat", day(1))
    response = client.get(PAGE, {"q": "boat cafe"})
    assert [text[:8] for text in texts(response)] == ["That caf", "The boat"]
    assert "That <mark>café</mark> has a <mark>boat</mark>" in response.text
    assert "<mark>boats</mark> &lt;script&gt;" in response.text


@pytest.mark.parametrize(
    ("query", "window"),
    [
        ("3 March 2026", "March 3, 2026"),
        ("March 2026", "March 1, 2026 to March 31, 2026"),
        ("before 3 March 2026", "before March 3, 2026"),
        ("3 March 2026 between 2pm and 4pm", "March 3, 2026, 2 p.m. to 4 p.m."),
    ],
)
def test_the_window_is_shown_in_the_persons_zone_without_open_ends(client, me, query, window):
    me.call("PUT", "", {"timezone": "America/New_York"})
    assert f"is read as {window} (America/New_York)" in text_of(client.get(PAGE, {"q": query}))


def test_lines_from_outside_the_window_are_marked(client, me):
    me.say("lena", "The ferry was cancelled", day(0))
    text = text_of(client.get(PAGE, {"q": "ferry on 20 March 2026"}))
    assert "Outside that time" in text
    assert "Nothing from that time matches" in text
    assert "Outside that time" not in text_of(client.get(PAGE, {"q": "ferry on 2 March 2026"}))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"q": "31 February 2026"}, "no such date"),
        ({"q": "a\0"}, "NUL"),
        ({"day": "2026-02-31"}, "Give a day"),
        ({"day": "9999-12-31"}, "Give a day"),
        ({"month": "0000-01"}, "Give a month"),
    ],
)
def test_bad_input_gets_a_message(client, query, message):
    response = client.get(PAGE, query)
    assert response.status_code == 422
    assert message in text_of(response)


def test_deep_search_says_when_its_model_is_missing(client, me, settings):
    settings.RERANKER = "none"
    me.say("lena", "The ferry was cancelled")
    response = client.get(PAGE, {"q": "ferry", "deep": 1})
    assert "this is the ordinary search" in text_of(response)
    assert texts(response) == ["The ferry was cancelled"]


def test_more_results_can_be_asked_for(client, me, monkeypatch):
    monkeypatch.setattr(browsing, "HITS", 1)
    me.agree("The ferry was cancelled")
    first = client.get(PAGE, {"q": "ferry"})
    assert "1 of 2 lines" in text_of(first)
    assert len(texts(client.get(PAGE + link_in(first, "Show more")))) == 2


def test_a_hit_links_to_its_page_of_a_long_conversation_whatever_the_ids(client, me, monkeypatch):
    monkeypatch.setattr(conversations, "PAGE", 2)
    for number, text in enumerate(["one", "two", "three", "The ferry was cancelled", "five"]):
        me.say("lena", text, conversation="../a b?#", id=f"/%{number}")
    line = me.person.messages.get(client_id="/%3")
    address = reverse("history-line", args=[line.pk], query={"words": "ferry"})
    assert f'href="{address}"' in client.get(PAGE, {"q": "ferry"}).text
    response = client.get(address, follow=True)
    assert response.redirect_chain[0][0].endswith(f"#line-{line.pk}")
    assert texts(response) == ["three", "The ferry was cancelled"]
    assert "<mark>ferry</mark>" in response.text
    assert texts(client.get(response.request["PATH_INFO"] + link_in(response, "Later"))) == ["five"]


def test_a_long_line_is_cut_around_its_match_and_shown_whole_on_request(client, me):
    long = "Opening words. " + "Nothing much here. " * 300 + "The ferry sank. " + "More of nothing. " * 100 + "Closing"
    me.say("lena", long, kind="document")
    found = client.get(PAGE, {"q": "ferry"})
    assert "<mark>ferry</mark>" in found.text
    assert "Opening words" not in text_of(found)
    assert long in text_of(client.get(link_in(found, "Show the whole line"), follow=True))


def test_the_calendar_counts_by_the_persons_days_and_skips_empty_months_as_the_api_does(client, me):
    me.call("PUT", "", {"timezone": "Europe/Madrid"})
    # The clocks go forward on 29 March, which so ends at 22:00 UTC.
    me.say("lena", "late", datetime(2026, 3, 29, 21, 59, tzinfo=UTC), id="late")
    me.say("lena", "early", datetime(2026, 3, 29, 22, tzinfo=UTC))
    me.say("lena", "a report", datetime(2026, 3, 29, 12, tzinfo=UTC), kind="document")
    me.say("lena", "long ago", datetime(2024, 12, 31, 23, 30, tzinfo=UTC))

    response = client.get(PAGE)
    assert 'aria-label="March 29, 2026: 1 line"' in response.text
    assert link_in(response, "←") == "?month=2025-01"
    assert texts(client.get(link_in(response, "29"))) == ["late"]
    assert texts(client.get(link_in(response, "30"))) == ["early"]

    days = [{"day": "2026-03-29", "lines": 1}, {"day": "2026-03-30", "lines": 1}]
    assert me.call("GET", "/activity") == {"month": "2026-03", "days": days, "earlier": "2025-01", "later": None}
    assert me.call("GET", "/activity", month="2025-06")["later"] == "2026-03"
    assert me.call("GET", "/messages", day="2026-03-29")["items"] == [me.call("GET", "/messages/late")]
    assert me.send("GET", "/activity", month="March").json()["field"] == "month"


def test_a_bound_key_cannot_browse_the_log(me):
    line, bound = me.say("lena", "Hello"), me.with_personal_key("lena")
    for path in ("/activity", "/messages", f"/messages/{line}"):
        assert bound.send("GET", path, day="2026-03-02").status_code == 403


def test_withheld_and_off_the_record_lines_are_marked(client, me):
    me.say("lena", "I live in Lisbon.", day(0))
    me.forget("Lisbon")
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", "Between us", day(0, 1))
    text = text_of(client.get(PAGE, {"day": "2026-03-02"}))
    assert "I live in Lisbon. Withheld" in text
    assert "Between us Off the record" in text


def test_lines_and_conversations_are_deleted_after_a_confirmation_and_memories_stay(client, me):
    me.say("lena", "I live in Lisbon.", day(0), "c")
    me.say("lena", "Good night", day(0, 1), "c")
    delete = link_in(client.get(PAGE, {"day": "2026-03-02"}), "Delete")
    assert "The memory learnt from it stays" in text_of(client.get(delete))
    assert me.person.messages.count() == 2
    assert texts(client.post(delete, follow=True)) == ["Good night"]

    delete = link_in(client.get(PAGE), "Delete")
    assert "Its 1 line leaves" in text_of(client.get(delete))
    assert "Conversation deleted" in text_of(client.post(delete, follow=True))
    assert not me.person.conversations.exists()
    assert me.texts() == ["I live in Lisbon"]


def test_a_topic_is_pinned_or_marked_done_and_the_context_follows(client, me, monkeypatch):
    me.say("lena", "Which paint suits a garden fence?", day(0))
    me.say("lena", "Which trains run to Bergen overnight?", day(1))
    fence = reverse("history-mark-topic", args=[me.person.topics.get(phrase__contains="fence").pk])

    client.post(fence, {"mark": "pin"})
    assert "(pinned) Which paint" in me.told("lena")
    monkeypatch.setattr(topics, "TOPICS", 1)
    first = client.get(reverse("history-topics"))
    assert "garden fence? Pinned" in text_of(first)
    assert "Bergen" in text_of(client.get(link_in(first, "Next page")))

    assert "garden fence? Done" in text_of(client.post(fence, {"mark": "done"}, follow=True))
    assert "fence" not in me.told("lena")
    assert client.post(fence, {"mark": "x"}).status_code == 422


def test_queries_do_not_grow_with_lines_and_conversations(client, me):
    me.say("lena", "The ferry was cancelled", conversation="c")
    thread = reverse("history-conversation", args=[me.person.conversations.get().pk])
    urls = [PAGE, f"{PAGE}?q=ferry", f"{PAGE}?day=2026-03-02", thread, reverse("history-topics")]
    few = [count_queries(client, url) for url in urls]
    me.say("lena", "Which ferry?", day(0, 1), "c", role="companion")
    me.say("lena+marcus", "Another ferry leaves tonight", day(0, 2))
    me.say("desk", "Book the ferry tickets", day(0, 3))
    assert [count_queries(client, url) for url in urls] == few
