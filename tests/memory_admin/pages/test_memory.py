import pytest
from django.urls import reverse

from companions.conversations.models import Companion
from memory_admin.pages.memory import listing
from memory_admin.queue import signals
from tests.people import Someone, day, settle
from tests.screens import count_queries, link_in, signed_in_as, text_of

PAGE = "/settings/memory/"
NOTE = {"companion": "doc", "kind": "goal", "text": "Walk after lunch", "consent": True}


@pytest.fixture
def client(owner):
    return signed_in_as(owner)


def listed(client, **filters):
    return {row["memory"].text.rstrip(".") for row in client.get(PAGE, filters).context["rows"]}


def step(name, memory):
    return reverse(f"memory-{name}", args=[memory["id"]])


def test_settings_and_home_lead_to_the_memory_page_which_says_what_will_appear(client):
    assert client.get("/settings/").url == client.get("/").url == PAGE
    text = text_of(client.get(PAGE))
    assert "Nothing is remembered yet" in text
    assert "there is none per companion" in text


def test_a_memory_shows_its_category_and_who_heard_it_when(client, me):
    me.agree("I live in Lisbon.")
    me.say("lena", "I live in Lisbon.", day(4))
    response = client.get(PAGE)
    assert "I live in Lisbon. Identity Lena heard it 2 times" in text_of(response)
    assert "Marcus heard it" in text_of(response)
    assert day(4).isoformat() in response.text


def test_notes_and_replaced_memories_are_labelled_and_a_replaced_one_can_be_still_true(client, me):
    me.say("lena", "I live in Lisbon.")
    me.say("lena", "I live in Porto.", day(3))
    me.call("POST", "/notes", NOTE)
    text = text_of(client.get(PAGE))
    assert "Note: Goal Agreed with Doc" in text
    assert "ago by “I live in Porto.”" in text

    client.post(step("still-true", me.memory("Lisbon")))
    assert "Lisbon" in me.told("marcus")
    assert "Replaced by" not in text_of(client.get(PAGE))


def test_search_ignores_case_and_accents_and_filters_narrow_it_as_in_the_api(client, me):
    me.say("lena", "I live in Málaga.")
    me.say("marcus", "I live in Évora.", day(3))
    me.call("POST", "/memories", {"text": "I like 100% cacao", "category": "preference"})
    me.call("POST", "/notes", NOTE)
    lena = Companion.objects.get(slug="lena")

    assert listed(client, q="MALAGA live") == listed(client, heard_by=lena.pk) == {"I live in Málaga"}
    assert listed(client, q="évora") == listed(client, category="identity", show="current") == {"I live in Évora"}
    assert listed(client, q="%") == listed(client, q="cacáo") == {"I like 100% cacao"}
    assert listed(client, show="notes") == {"Walk after lunch"}
    assert "No memory matches" in text_of(client.get(PAGE, {"q": "Oslo"}))
    for filters, word in [({"q": "malaga"}, "Málaga"), ({"companion": "marcus"}, "Évora"), ({"notes": True}, "Walk")]:
        assert me.call("GET", "/memories", **filters)["items"] == [me.memory(word)]


def test_bad_filters_are_named(client, me):
    me.say("lena", "I live in Lisbon.")
    assert "Null characters" in text_of(client.get(PAGE, {"q": "a\0"}))
    assert "valid choice" in text_of(client.get(PAGE, {"heard_by": "9" * 30, "category": "x"}))
    assert client.get(PAGE, {"cursor": "x"}).status_code == 422


def test_paging_reaches_every_memory_and_keeps_the_filter(client, me, monkeypatch):
    monkeypatch.setattr(listing, "PAGE", 2)
    for text in ["I like tea", "I like jazz", "I like chess", "I have a cat"]:
        me.call("POST", "/memories", {"text": text})
    second = client.get(link_in(client.get(PAGE, {"q": "like"}), "Next page"))
    assert [row["memory"].text for row in second.context["rows"]] == ["I like tea"]
    assert "3 of 4 memories" in text_of(second)


def test_the_source_is_shown_on_request_or_said_to_be_deleted(client, me):
    line = me.say("lena", "What a week! I live in Lisbon.")
    sources = step("sources", me.memory("Lisbon"))
    assert "What a week" not in text_of(client.get(PAGE))
    assert "What a week" in text_of(client.get(sources))
    me.call("DELETE", f"/messages/{line}")
    assert "The line that it came from was deleted" in text_of(client.get(sources))


def test_the_switch_is_set_and_not_toggled_and_memories_stay_listed(client, me):
    me.say("lena", "I live in Lisbon.")
    for _ in range(2):
        text = text_of(client.post(reverse("memory-switch"), {"memory": "off"}, follow=True))
    assert "Memory is off" in text
    assert "Lisbon" in text
    assert "Lisbon" not in me.told("lena")
    assert client.post(reverse("memory-switch")).status_code == 422
    client.post(reverse("memory-switch"), {"memory": "on"})
    assert "Lisbon" in me.told("lena")


def test_deleting_asks_first_says_what_stays_and_leads_back_to_the_same_list(client, me):
    me.say("lena", "I live in Lisbon.")
    delete = link_in(client.get(PAGE, {"q": "live"}), "Delete")
    assert "stay in History for you alone, withheld from companions" in text_of(client.get(delete))
    assert me.texts() == ["I live in Lisbon"]
    assert client.post(delete).url == f"{PAGE}?q=live"
    assert me.texts() == []
    assert client.post(delete).status_code == 404


@pytest.mark.parametrize("elsewhere", ["https://example.org/", "//example.org", "/\\example.org", "memory", "/a\nb"])
def test_a_step_leads_back_only_to_a_page_of_ours(client, me, elsewhere):
    added = me.call("POST", "/memories", {"text": "I like tea"})
    assert client.post(step("delete", added), query_params={"next": elsewhere}).url == PAGE


def test_deleting_all_asks_first_with_the_count(client, me):
    me.say("lena", "I live in Lisbon.")
    me.call("POST", "/notes", NOTE)
    assert "all 2 of your memories" in text_of(client.get(reverse("memory-delete-all")))
    assert len(me.texts()) == 2
    client.post(reverse("memory-delete-all"))
    assert me.texts(None) == []


def test_a_memory_is_added_by_hand_as_text_and_a_secret_is_refused(client, me):
    response = client.post(PAGE, {"text": "I like <b>bold</b> type", "category": "preference"}, follow=True)
    assert "I like <b>bold</b> type Preference Added by hand" in text_of(response)
    refused = client.post(PAGE, {"text": "My card is 4111 1111 1111 1111"})
    assert refused.status_code == 422
    assert "never remembered" in text_of(refused)
    assert len(me.texts()) == 1


def test_correcting_changes_the_words_and_saving_them_unchanged_keeps_the_evidence(client, me):
    me.agree("I live in Lisbon.")
    before = me.memory("Lisbon")
    client.post(step("correct", before), {"text": before["text"], "category": before["category"]})
    assert me.memory("Lisbon") == before
    assert client.post(step("correct", before), {"text": " "}).status_code == 422

    client.post(step("correct", before), {"text": "I live in Sintra", "category": "identity"})
    assert me.texts(None) == ["I live in Sintra"]
    assert "Lisbon" not in me.told("lena", "Where do I live?")


def test_a_corrected_note_stays_a_note(client, me):
    client.post(step("correct", me.call("POST", "/notes", NOTE)), {"text": "Swim on Sundays"})
    assert [(one["text"], one["note"]) for one in me.memories()] == [("Swim on Sundays", "goal")]


def test_collective_facts_and_the_profile_are_shown_and_lose_their_words_with_the_memory(client, me, settings):
    me.agree("I live in Lisbon.")
    text = text_of(client.get(PAGE))
    assert "Profile version 1 Identity: I live in Lisbon." in text
    assert "% confidence Lena, Marcus · 2 sessions" in text

    text = text_of(client.post(step("delete", me.memory("Lisbon")), follow=True))
    assert "Lisbon" not in text
    assert "You erased its words" in text
    settings.COLLECTIVE_MEMORY_ENABLED = False
    assert "turned off on this server" in text_of(client.get(PAGE))


def test_the_preview_is_the_context_that_the_api_gives(client, me):
    me.say("marcus", "I live in Lisbon.")
    me.call("POST", "/notes", NOTE)
    assert link_in(client.get(PAGE), "What will Marcus be told?").endswith("?companion=marcus")
    for slug, knows in {"lena": {"Lisbon"}, "desk": set(), "doc": {"Lisbon", "Walk"}}.items():
        response = client.get(reverse("memory-preview"), {"companion": slug, "text": "Where is home?"})
        assert {word for word in ("Lisbon", "Walk") if word in text_of(response)} == knows
        # The third line holds the current time.
        assert response.context["told"].prompt.split("\n")[3:] == me.told(slug, "Where is home?").split("\n")[3:]
    assert client.get(reverse("memory-preview"), {"companion": "nobody"}).status_code == 404


def test_a_person_is_told_of_their_own_pending_lines_and_nobody_elses(client, me, teammate):
    Someone(teammate).say("lena", "I live in Oslo.", wait=False)
    assert "work-status" not in client.get(PAGE).text

    me.say("lena", "I live in Lisbon.", wait=False)
    assert "1 of your lines is still to be read" in text_of(client.get(PAGE))
    assert me.call("GET", "/progress")["waiting"] == 1
    assert "held up" in text_of(client.get(PAGE))
    signals.signal(signals.WORKER, "ready")
    assert "held up" not in text_of(client.get(PAGE))

    settle()
    polled = client.get(reverse("work-status"), headers={"HX-Request": "true"})
    assert "All your lines have been read" in text_of(polled)
    assert "hx-trigger" not in polled.text


def test_a_missing_encoder_and_a_failing_llm_are_said(client):
    signals.signal(signals.WORKER, "unavailable")
    signals.signal(signals.LLM_TROUBLE, "APITimeoutError")
    for url in (PAGE, reverse("history")):
        text = text_of(client.get(url))
        assert "words alone" in text
        assert "language model has been failing" in text


def test_queries_do_not_grow_with_memories(client, me):
    me.agree("I live in Lisbon.")
    few = count_queries(client, PAGE)
    me.agree("I live in Porto.", first=3)
    me.agree("I am vegetarian.", first=6)
    me.call("POST", "/notes", NOTE)
    assert count_queries(client, PAGE) == few


def test_saving_a_memory_of_two_lines_unchanged_corrects_nothing(client, me):
    memory = me.call("POST", "/memories", {"text": "I keep bees\nand hens"})
    client.post(step("correct", memory), {"text": "I keep bees\r\nand hens", "category": memory["category"]})
    assert me.memories() == [memory]


def test_confidence_never_reads_as_certainty(client, me):
    me.agree("I live in Lisbon.")
    me.person.facts.update(confidence=0.998)
    assert "99% confidence" in text_of(client.get(PAGE))
