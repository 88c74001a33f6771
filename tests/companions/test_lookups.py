import uuid

from django.db.models import F
from django.forms.models import model_to_dict

from companions.conversations.models import Message, Session, Summary
from companions.lookups import Prepared, insert, select, updated
from tests.people import day


def fields(rows):
    return [model_to_dict(row) for row in rows]


def test_a_prepared_query_gives_what_the_orm_does_for_any_arguments(me, teammate):
    for minute in range(4):
        me.say("lena", f"Line {minute}, 100% %s", day(0, minute), wait=False)
    Message.objects.filter(number=2).update(metadata={"a": [1]}, imported=True)

    def lines(person, after, most):
        return Message.objects.filter(person=person, number__gt=after, role="user").order_by("number")[:most]

    whole = Prepared(lines)
    some = Prepared(lambda person, after, most: lines(person, after, most).values_list("at", "metadata", "imported"))
    for arguments in [(me.pk, 0, 3), (me.pk, 1, 1), (me.pk, 3, 9), (teammate.pk, 0, 9)]:
        assert fields(whole(*arguments)) == fields(lines(*arguments))
        assert some(*arguments) == list(lines(*arguments).values_list("at", "metadata", "imported"))
    doubled = Prepared(lambda person: person_lines(person).annotate(twice=F("number") * 2))
    assert [line.twice for line in doubled(me.pk)] == [2, 4, 6, 8]


def test_a_prepared_query_brings_related_rows_and_takes_a_number_as_text(me, django_assert_num_queries):
    me.say("lena", "Hello", conversation="7", wait=False)
    named = Prepared(lambda name: Message.objects.filter(conversation__client_id=str(name)).select_related("session"))
    expected = fields(Session.objects.all())
    with django_assert_num_queries(2):
        assert fields(line.session for line in named(7)) == expected and not named(8)


def person_lines(person):
    return Message.objects.filter(person=person).order_by("number")


def test_times_ids_and_json_go_in_and_come_out_as_through_the_orm(me):
    me.say("lena", "Hello", day(1), wait=False)
    [session] = updated(Session, "ended_at = %s WHERE started_at = %s", day(2), day(1))
    assert fields([session]) == fields(Session.objects.filter(ended_at=day(2))) and isinstance(session.uid, uuid.UUID)
    summary = Summary(conversation_id=session.conversation_id, person_id=me.pk, picks=[{"text": "é"}])
    assert insert([summary], "RETURNING conversation_id") == [(session.conversation_id,)]
    assert fields(select(Summary, "person_id = %s", me.pk)) == fields(Summary.objects.all()) == fields([summary])
