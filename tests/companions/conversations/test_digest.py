from django.core.management import call_command
from django.utils import timezone

from tests.people import day, settle

TALK = [
    "Let's go through the greenhouse irrigation quote.",
    "The irrigation pump for the greenhouse looks too small.",
    "ok",
    "Which flight to Madrid leaves on the ninth?",
    "Is the Madrid flight refundable?",
    "The dentist moved the appointment again.",
]


def topics(me):
    return [topic["phrase"] for topic in me.call("GET", "/topics")["items"]]


def talk(me, **options):
    return [me.say("lena", text, day(0, minute), "c", **options) for minute, text in enumerate(TALK)]


def part(me, name, conversation="c"):
    return [item["text"] for item in me.context("lena", "hm", conversation)["parts"][name]]


def test_a_topic_starts_where_the_subject_changes_and_is_named_verbatim(me):
    talk(me)
    assert topics(me) == part(me, "topics") == [TALK[5], TALK[3], TALK[0]]


def test_one_batch_gives_the_same_topics_as_line_by_line(me):
    talk(me, wait=False)
    settle()
    assert topics(me) == [TALK[5], TALK[3], TALK[0]]


def test_a_topic_that_returns_in_another_session_is_told_once(me):
    talk(me)
    me.say("lena", "Back to that greenhouse irrigation quote.", day(3), "later")
    assert part(me, "topics", "new") == ["Back to that greenhouse irrigation quote.", TALK[5], TALK[3]]


def test_deleting_a_line_rebuilds_topics_and_summary_without_it(me):
    ids = talk(me)
    me.call("DELETE", f"/messages/{ids[3]}")
    assert "ninth" not in me.told("lena", "Which flight?", "c")
    settle()
    assert topics(me) == [TALK[5], TALK[4], TALK[0]]
    assert TALK[4] in [pick["text"] for pick in me.person.summaries.get().picks]


def test_a_pinned_topic_stays_first_and_a_done_one_goes(me):
    talk(me)
    dentist, _, greenhouse = me.call("GET", "/topics")["items"]
    me.call("PUT", f"/topics/{greenhouse['id']}", {"pinned": True})
    me.call("PUT", f"/topics/{dentist['id']}", {"done": True})
    assert part(me, "topics") == [TALK[0], TALK[3]]
    assert me.with_personal_key("lena").send("PUT", f"/topics/{dentist['id']}", {"done": False}).status_code == 403


def test_the_summary_stays_in_its_conversation(me):
    talk(me)
    assert part(me, "summary") and not part(me, "summary", "another")


def test_reindexing_gives_the_same_answers_and_revives_nothing(me):
    talk(me)
    me.say("lena", "I live in Tromsø.", day(1))
    me.forget("Tromsø")
    me.call("PUT", f"/topics/{me.call('GET', '/topics')['items'][-1]['id']}", {"pinned": True})
    settle()

    def answers():
        associations = me.call("GET", "/associations", companion="lena", term="greenhouse")["primed"]
        return (
            me.search("la bomba de riego del invernadero"),
            me.search("Madrid"),
            me.told("lena", "The pump?", "c"),
            associations,
        )

    before = answers()
    call_command("reindex", verbosity=0)
    assert all(before) and answers() == before and not me.memories(None)


def test_a_line_dated_in_the_future_does_not_stay_the_current_topic(me):
    me.say("lena", TALK[0], day(20_000), "c")
    me.say("lena", TALK[3], timezone.now(), "c")
    assert part(me, "topics") == [TALK[3], TALK[0]]
