from dataclasses import asdict

from companions.accounts.keys import issue_key
from companions.accounts.models import Person, Role
from companions.conversations.cast import put_companion
from memory_admin.actions.checklist import checklist_of, is_finished
from memory_admin.actions.organizations import create_organization
from tests.people import Someone, day
from tests.screens import signed_in_as, text_of


def ticked(organization, viewer=None):
    return [step for step, done in asdict(checklist_of(organization.pk, viewer=viewer)).items() if done]


def test_each_step_is_ticked_by_what_really_happened_and_by_nothing_private(db, encoder, stranger):
    Someone(stranger).agree("I live in Porto.")
    ours = create_organization("new")
    admin = Person.objects.create(organization=ours, role=Role.ORGANIZATION_ADMIN)
    put_companion(ours.pk, "lena", name="Lena", kind="companion")
    put_companion(ours.pk, "bard", name="Bard", kind="companion", fiction=True)
    put_companion(ours.pk, "hr", name="HR", kind="agent", confidential=True)
    sam = ours.people.create(user_id="sam")
    sam = Someone(sam, issue_key(ours, person=sam)[1])
    sam.say("psy-clara", "I live in Lisbon.")
    sam.say("hr", "I am vegetarian.")
    assert ticked(ours, admin) == []

    put_companion(ours.pk, "marcus", name="Marcus", kind="agent")
    issue_key(ours, person=admin)
    assert (ticked(ours, admin), ticked(ours)) == (["companions", "key"], ["companions"])
    sam.say("lena", "Hello!")
    assert ticked(ours) == ["companions", "line"]
    sam.say("lena", "I live in Lisbon.")
    assert ticked(ours) == ["companions", "line", "memory"] and not is_finished(ours.pk)
    sam.say("marcus", "I live in Lisbon.", day(1))
    assert ticked(ours)[-1] == "consensus" and is_finished(ours.pk)


def test_the_page_polls_until_a_step_changes_and_ends_sooner_without_collective_memory(admin, me, settings):
    settings.COLLECTIVE_MEMORY_ENABLED = False
    client = signed_in_as(admin)
    page = client.get("/get-started/")
    assert "2 of 4 done" in text_of(page) and "consensus" not in text_of(page)
    poll = {"data": {"shown": page.context["shown"]}, "headers": {"HX-Request": "true"}}
    assert client.get("/get-started/", **poll).status_code == 204
    me.say("lena", "I live in Lisbon.")
    assert "4 of 4 done. Memory works" in text_of(client.get("/get-started/", **poll))
