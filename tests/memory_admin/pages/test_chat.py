import json
from html import unescape

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from companions.conversations.models import Companion, Message
from companions.conversations.psychologists import DUTY_OF_CARE
from memory_admin.queue.health import worker_health
from tests.people import settle
from tests.scripted_llm import Reply

HTMX = {"HX-Request": "true"}
JOB = "I work as a glassblower."


class Chat:
    def __init__(self, person, *cast, conversation="talk"):
        self.client, self.query = Client(), {"c": conversation, "with": cast}
        self.client.force_login(person)

    def get(self, path="", headers=None, **query):
        return self.client.get(f"/chat/{path}", self.query | query, headers=headers)

    def post(self, path, headers=None, **data):
        return self.client.post(f"/chat/{path}/", data, query_params=self.query, headers=headers)

    def page(self, **query):
        return html_of(self.get(**query))

    def stream(self):
        async def read(response):
            return [json.loads(line) async for line in response.streaming_content]

        return async_to_sync(read)(self.post("stream"))


def html_of(response):
    assert response.status_code == 200
    return unescape(response.content.decode())


def log_of(person):
    return list(person.messages.order_by("number").values_list("companion__slug", "text"))


@pytest.fixture
def chat(owner):
    return Chat(owner, "lena")


def test_choosing_a_companion_stores_nothing_until_the_first_line(chat, owner):
    start = chat.client.get("/chat/", {"with": "lena"}, follow=True)
    assert "Let Lena write first" in html_of(start)
    assert not owner.conversations.exists()
    chat.post("send", text=JOB)
    assert owner.conversations.get().title == ""


@pytest.mark.parametrize(
    ("query", "refusal"),
    [
        ({"with": ["lena", "doc"]}, "Psychologists do not join"),
        ({"with": "lena", "group": 1}, "at least two"),
        ({"group": 1}, "at least two"),
        ({"with": "nobody"}, "no companion"),
    ],
)
def test_a_cast_that_cannot_be_is_refused_with_its_reason(chat, query, refusal):
    assert refusal in html_of(chat.client.get("/chat/", query))


def test_with_no_llm_the_line_is_logged_and_nobody_replies(chat, owner, me):
    me.say("marcus", "I live in Tromsø.")
    assert chat.post("send", text="Where do I live?").status_code == 302
    assert log_of(owner)[1:] == [(None, "Where do I live?")]
    page = chat.page()
    assert "LLM_BASE_URL" in page
    assert "Tromsø" in page.partition("What Lena would be told")[2]
    assert chat.post("stream").status_code == 503


def test_what_was_remembered_shows_under_the_line_until_it_is_deleted(chat, owner, me):
    assert "Looking for something" in html_of(chat.post("send", HTMX, text=JOB))
    line = owner.messages.get().client_id
    assert chat.get("remembered/", HTMX, line=line).status_code == 204
    settle()
    polled = html_of(chat.get("remembered/", HTMX, line=line))
    assert "glassblower" in polled
    assert "hx-get" not in polled
    me.forget("glassblower")
    page = chat.page()
    assert "Remembered:" not in page
    assert page.count("glassblower") == 1


def test_a_form_sent_twice_is_stored_once_but_new_words_are_not_lost(chat, owner):
    for text in ("One\r\ntwo", "One\r\ntwo", "Three"):
        chat.post("send", id="same", text=text)
    assert log_of(owner) == [(None, "One\ntwo"), (None, "Three")]


@pytest.mark.parametrize("text", ["", " \n", "a\x00b", "x" * 200_001], ids=["empty", "blank", "nul", "long"])
def test_a_line_that_cannot_be_stored_is_refused(chat, owner, text):
    assert chat.post("send", HTMX, text=text).status_code == 422
    assert not owner.conversations.exists()


def test_words_stay_text_and_any_conversation_id_works(owner, me):
    me.say("lena", "<script>alert(1)</script>", conversation="a/b?c=d&é #")
    chat = Chat(owner, conversation="a/b?c=d&é #")
    assert b"<script>alert" not in chat.get().content
    assert "Again" in html_of(chat.client.get(chat.post("send", text="Again")["Location"]))


def test_deleting_a_line_keeps_its_memory(chat, owner, me):
    line = me.say("lena", JOB, conversation="talk")
    assert "Let Lena write first" in html_of(chat.post("delete", HTMX, line=line))
    assert not owner.messages.exists()
    assert me.memory("glassblower")


@pytest.mark.parametrize("who", ["teammate", "admin", "stranger"])
def test_nobody_else_reaches_a_conversation(request, who, owner, me, llm):
    line = me.say("doc", "A private thought", conversation="talk")
    other = Chat(request.getfixturevalue(who))
    assert "c=talk" not in html_of(other.client.get("/chat/"))
    assert other.get().status_code == other.get("remembered/", line=line).status_code == 404
    for action in ("send", "answer", "stream", "open", "delete", "note", "propose"):
        assert other.post(action, text="Hi", line=line, companion="doc", kind="goal", consent="yes").status_code == 404
    assert log_of(owner) == [(None, "A private thought")]
    assert not llm.calls


def test_streaming_needs_a_signed_in_post_with_its_token(chat, owner, llm):
    chat.post("send", HTMX, text="Hi")
    assert chat.get("stream/").status_code == 405
    assert Client().post("/chat/stream/?c=talk")["Location"].startswith("/sign-in/")
    careful = Client(enforce_csrf_checks=True)
    careful.force_login(owner)
    assert careful.post("/chat/stream/?c=talk").status_code == 403
    assert not llm.calls


def test_queries_do_not_grow_with_lines_or_conversations(chat, me):
    def queries():
        chat.get()
        with CaptureQueriesContext(connection) as captured:
            chat.get()
            chat.client.get("/chat/")
        return len(captured)

    me.say("lena", JOB, conversation="talk")
    few = queries()
    for city in ("Oslo", "Lima", "Turin"):
        me.say("lena", f"I love the food in {city}.", conversation="talk")
        me.say("marcus+sofia", "Hello")
    assert queries() == few


def test_earlier_lines_are_a_page_away(chat, me):
    lines = [{"role": "companion", "text": f"Line <{number}>"} for number in range(60)]
    me.call("POST", "/messages", {"conversation": "talk", "companions": ["lena"], "messages": lines})
    latest = chat.get()
    assert [one.line.text for one in latest.context["shown"]] == [line["text"] for line in lines[10:]]
    assert len(chat.get(before=latest.context["earlier"]).context["shown"]) == 10


def test_a_retired_companion_can_be_read_but_not_written_to(chat, me):
    me.say("lena", "Hello there", conversation="talk")
    Companion.objects.filter(slug="lena").update(retired=True)
    assert "is retired" in chat.page()
    assert "with=lena" not in html_of(chat.client.get("/chat/"))
    assert chat.post("send", text="Hi").status_code == 422


def test_a_reply_streams_in_and_is_built_on_the_context(chat, owner, me, request):
    me.say("marcus", JOB)
    llm = request.getfixturevalue("llm")
    llm.queue(Reply(pieces=["<thi", "nk>Hm.</think>\n", "You blow", " glass."]))
    chat.post("send", HTMX, text="What is my job?")
    assert chat.stream() == [{"speaker": "Lena"}, {"text": "You blow"}, {"text": " glass."}, {"done": True}]
    [call] = llm.calls
    assert call.system.startswith("You are Lena.")
    assert "glassblower" in call.system
    assert call.said == "What is my job?"
    assert log_of(owner)[-1] == ("lena", "You blow glass.")
    assert chat.stream() == [{"done": True}]


def test_without_a_script_the_reply_comes_whole(chat, owner, llm):
    llm.queue("<think>Hm.</think>Lena: Hello\x00 you.")
    chat.post("send", text="Hi")
    assert log_of(owner) == [(None, "Hi"), ("lena", "Hello you.")]
    assert not llm.calls[0].body.get("stream")


@pytest.mark.parametrize(
    "failure",
    [
        Reply("secret-word", status=500),
        Reply(status=429),
        Reply(""),
        Reply("Half of it", drop_after=1),
        Reply(raw=b"<p>"),
    ],
    ids=["500", "429", "empty", "dropped", "not json"],
)
def test_when_the_llm_fails_the_line_is_kept_and_the_page_says_so(chat, owner, llm, failure, caplog):
    llm.queue(failure, failure, "Here I am.")
    chat.post("send", text="Hi")
    assert "Your message is kept" in chat.page()
    assert "Your message is kept" in chat.stream()[-1]["error"]
    assert log_of(owner) == [(None, "Hi")]
    assert worker_health().llm_trouble
    assert "secret-word" not in caplog.text + worker_health().llm_trouble
    assert "Ask for a reply" in chat.page()
    chat.post("answer")
    assert log_of(owner)[-1] == ("lena", "Here I am.")


def test_withheld_lines_are_left_out_of_the_history(chat, me, request):
    me.say("lena", JOB, conversation="talk")
    me.say("lena", "A glassblower, how rare!", conversation="talk", role="companion")
    me.say("lena", "Anything else?", conversation="talk", role="companion")
    me.forget("glassblower")
    llm = request.getfixturevalue("llm")
    chat.post("send", text="What is my job?")
    [call] = llm.calls
    assert "glassblow" not in call.everything
    assert [message["role"] for message in call.messages] == ["system", "user", "assistant", "user"]


def test_in_a_group_each_answers_in_turn_with_only_what_all_may_have(owner, me, request):
    me.say("lena", JOB)
    me.say("lena+desk", "I live in Tromsø.")
    llm = request.getfixturevalue("llm")
    llm.queue("Desk here.", Reply(status=500), "Lena here.")
    group = Chat(owner, "lena", "desk")
    group.post("send", HTMX, text="What do you know of my job and home?")
    assert "Lena could not answer" in group.stream()[-1]["error"]
    group.stream()
    assert log_of(owner)[-2:] == [("desk", "Desk here."), ("lena", "Lena here.")]
    assert [call.system.partition(".")[0] for call in llm.calls] == ["You are Desk", "You are Lena", "You are Lena"]
    assert llm.calls[-1].said.endswith("Desk: Desk here.")
    assert all("Tromsø" in call.system and "glassblower" not in call.everything for call in llm.calls)


@pytest.mark.parametrize("meanwhile", ["memory deleted", "conversation deleted", "switched on"])
def test_a_reply_respects_what_happened_while_it_was_written(chat, owner, me, request, monkeypatch, meanwhile):
    from memory_admin.pages.chat import views

    def slow_reply(endpoint, messages):
        if meanwhile == "memory deleted":
            me.forget("glassblower")
        elif meanwhile == "conversation deleted":
            me.call("DELETE", "/conversations/talk")
        else:
            me.call("PUT", "", {"memory_enabled": True})
        return "You are a glassblower."

    me.say("marcus", JOB)
    me.call("PUT", "", {"memory_enabled": meanwhile != "switched on"})
    request.getfixturevalue("llm")
    monkeypatch.setattr(views, "whole_reply", slow_reply)
    chat.post("send", text="What do I do?")
    replies = list(owner.messages.filter(role=Message.Role.COMPANION).values_list("withheld", "off_record"))
    expected = {"memory deleted": [(True, False)], "conversation deleted": [], "switched on": [(False, True)]}
    assert replies == expected[meanwhile]


def test_a_companion_writes_first_once(chat, owner, me):
    me.say("marcus", JOB)
    for _ in range(2):
        chat.post("open", companion="lena")
    [(speaker, text)] = log_of(owner)[1:]
    assert speaker == "lena"
    assert "glassblower" in text
    assert chat.post("open", companion="marcus").status_code == 404


def test_a_psychologist_says_what_it_is_and_learns_nothing(owner, me, llm):
    chat = Chat(owner, "psy-clara")
    chat.post("send", text=JOB)
    settle()
    page = chat.page()
    assert all(words in page for words in ("are AI", "no substitute", "112", "Cognitive behavioural"))
    [call] = llm.calls
    assert DUTY_OF_CARE in call.system
    assert not me.memories()


def test_a_proposed_note_is_stored_only_once_it_is_accepted(owner, me, llm):
    chat = Chat(owner, "doc")
    llm.queue("Try a walk.", {"notes": []}, {"notes": [{"kind": "exercise", "text": "Walk after dinner"}]})
    chat.post("send", text="I cannot unwind.")
    assert chat.post("propose", HTMX, quietly="yes").status_code == 204
    assert 'value="Walk after dinner"' in html_of(chat.post("propose"))
    assert "Walk after dinner" not in chat.page()
    assert "explicit consent" in html_of(chat.post("note", kind="exercise", text="Walk after dinner"))
    assert not me.memories()
    chat.post("note", kind="exercise", text="Walk after dinner", consent="yes")
    assert [(memory["note"], memory["text"]) for memory in me.memories()] == [("exercise", "Walk after dinner")]
    assert "Walk after dinner" in me.told("psy-noah")
    assert "Walk after dinner" not in me.told("lena")


def test_only_a_psychologist_keeps_notes_and_only_with_memory_on(chat, owner, me):
    note = {"kind": "goal", "text": "Sleep by eleven", "consent": "yes"}
    assert chat.post("note", **note).status_code == 422
    me.call("PUT", "", {"memory_enabled": False})
    assert "switched off" in html_of(Chat(owner, "doc").post("note", **note))
    assert not me.memories()


def test_a_chat_marked_as_a_story_teaches_nothing_until_it_is_unmarked(chat, me):
    chat.query["story"] = "1"
    assert chat.post("story", story="1").url.endswith("story=1") and "This chat is a story" in chat.page()
    chat.post("send", text=JOB)
    settle()
    assert me.texts() == []
    chat.post("story", story="0")
    settle()
    assert me.texts() == [JOB.rstrip(".")] and "Mark as a story" in chat.page()
    chat.post("story", story="1")
    assert me.texts() == []


def test_the_address_of_a_chat_with_a_deleted_companion_offers_the_others(owner, me):
    me.call("PUT", "/companions/pip", {"name": "Pip"})
    chat = Chat(owner, "pip")
    chat.post("send", text="Hello")
    me.call("DELETE", "/companions/pip")
    page = chat.get()
    assert page.status_code == chat.post("send", HTMX, text="Hello?").status_code == 404
    assert b"no longer there" in page.content and b"?with=lena" in page.content
