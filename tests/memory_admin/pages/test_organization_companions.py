import pytest

from companions.accounts.models import AccessEntry
from companions.conversations.cast import open_companions, put_own_companion
from companions.errors import Forbidden
from memory_admin.actions.companions import put_companion
from memory_admin.queue.models import Job
from tests.people import Api, Someone
from tests.screens import count_queries, signed_in_as, text_of

PAGE = "/organization/companions/"
HELLO = {"conversation": "c", "messages": [{"role": "user", "text": "Hello"}]}


@pytest.fixture
def client(admin):
    return signed_in_as(admin)


def logged(action):
    return [(entry.actor_id, entry.details) for entry in AccessEntry.objects.filter(action=action).order_by("pk")]


def test_an_admin_adds_edits_retires_and_brings_back_and_the_log_has_each(client, admin, me):
    client.post(f"{PAGE}new/", {"name": "Help desk", "kind": "agent", "persona": "Brief."})
    for _ in range(2):
        client.post(f"{PAGE}help-desk/edit/", {"name": "Support", "persona": "Brief.", "kind": "companion"})
    assert "Support help-desk Agent" in text_of(client.get(PAGE))
    client.post(f"{PAGE}help-desk/retire/")
    assert me.send("POST", "/messages", HELLO | {"companions": ["help-desk"]}).status_code == 422
    client.post(f"{PAGE}help-desk/restore/")
    me.call("POST", "/messages", HELLO | {"companions": ["help-desk"]})
    changes = [{"fields": ["name", "persona"]}, {"fields": ["name"]}, {"retired": True}, {"retired": False}]
    assert logged("companion_changed") == [(admin.pk, {"companion": "help-desk", **one}) for one in changes]


def test_adding_never_overwrites_and_names_the_field_that_is_wrong(client, organization):
    good = {"name": "Lena", "kind": "agent"}
    for field, value in [("slug", "lena"), ("slug", "é !"), ("slug", "x" * 65), ("kind", "pet"), ("name", "\x00")]:
        page = client.post(f"{PAGE}new/", good | {field: value})
        assert (page.status_code, list(page.context["form"].errors)) == (422, [field])
    client.post(f"{PAGE}new/", good)
    namesakes = organization.companions.filter(name="Lena").values_list("slug", "kind")
    assert dict(namesakes) == {"lena": "companion", "lena-2": "agent"}


def test_a_persons_own_companion_is_out_of_sight_and_out_of_reach(client, owner):
    few = count_queries(client, PAGE)
    put_own_companion(owner, "pip", name="Pip")
    client.post(f"{PAGE}new/", {"name": "Ada", "kind": "agent"})
    assert "Pip" not in client.get(PAGE).text and count_queries(client, PAGE) == few
    for step in ("edit", "retire", "restore"):
        assert client.post(f"{PAGE}pip/{step}/", {"name": "Ours"}).status_code == 404


def test_becoming_confidential_queues_a_deep_pass_that_singles_nobody_out(client, me, teammate):
    me.say("desk", "I live in Lisbon.")
    Someone(teammate).say("lena", "I live in Porto.")
    client.post(f"{PAGE}desk/edit/", {"name": "Desk", "confidential": "on"})
    assert set(Job.objects.filter(deep_asked__gt=0).values_list("person", flat=True)) == {me.pk, teammate.pk}


def test_only_a_key_can_end_a_companions_confidentiality(client, admin, me):
    api, desk = Api(me.key), {"name": "Desk", "kind": "agent"}
    api.call("PUT", "/companions/desk", desk | {"confidential": True, "fiction": False})
    me.say("desk", "I live in Lisbon.")
    client.post(f"{PAGE}desk/edit/", {"name": "Desk"})
    with pytest.raises(Forbidden):
        put_companion(admin.organization_id, "desk", confidential=False, by=admin, **desk)
    assert api.call("PUT", "/companions/desk", desk)["confidential"] and not Job.objects.exists()
    assert not api.call("PUT", "/companions/desk", desk | {"confidential": False})["confidential"]
    assert Job.objects.get(person=me.pk).deep_asked


def test_psychologists_that_are_not_offered_take_no_lines_and_their_notes_stay(client, admin, me, stranger):
    def offered_to(person):
        return sum(one.slug.startswith("psy-") for one in open_companions(person))

    api = Api(me.key)
    me.call("POST", "/notes", {"companion": "psy-clara", "kind": "goal", "text": "Sleep early", "consent": True})
    assert client.post("/organization/psychologists/", {"offered": "maybe"}).status_code == 422
    client.post("/organization/psychologists/", {"offered": "false"})
    assert (offered_to(admin), offered_to(stranger), me.texts()) == (0, 8, ["Sleep early"])
    assert me.send("POST", "/messages", HELLO | {"companions": ["psy-clara"]}).status_code == 422
    assert api.call("GET", "/organization/psychologists") == {"offered": False}
    assert api.call("PUT", "/organization/psychologists", {"offered": True}) == {"offered": True}
    assert offered_to(admin) == 8
    assert [details["value"] for _, details in logged("setting_changed")] == [False, True]
