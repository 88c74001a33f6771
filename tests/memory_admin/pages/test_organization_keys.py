import pytest

from companions.accounts.keys import issue_key
from companions.accounts.models import AccessEntry, ApiKey, Person, Role
from tests.people import Api, Someone
from tests.screens import signed_in_as, text_of

PAGE = "/organization/keys/"


def test_a_key_is_shown_once_has_its_makers_powers_and_stops_when_revoked(admin):
    client = signed_in_as(admin)
    secret = client.post(PAGE, {"name": "Website"}).context["secret"]
    page = text_of(client.get(PAGE))
    assert secret not in page and "Website" in page and "by admin" in page
    api = Api(secret)
    assert api.send("POST", "/invitations", {"role": "organization_admin"}).status_code == 200
    assert api.send("POST", "/invitations", {"role": "platform_admin"}).status_code == 403
    client.post(f"{PAGE}{ApiKey.objects.get().pk}/revoke/")
    assert api.send("GET", "/users").status_code == 401
    logged = AccessEntry.objects.filter(action__startswith="key").order_by("pk").values_list("action", "actor")
    assert list(logged) == [("key_created", admin.pk), ("key_revoked", admin.pk)]


def test_personal_keys_and_other_organizations_keys_are_neither_listed_nor_revoked(admin, owner, stranger):
    client = signed_in_as(admin)
    for key, _ in (issue_key(owner.organization, person=owner), issue_key(stranger.organization)):
        assert key.prefix not in client.get(PAGE).text
        assert client.post(f"{PAGE}{key.pk}/revoke/").status_code == 404


def test_a_key_is_replaced_through_the_api_by_one_with_the_same_powers(admin):
    old, secret = issue_key(admin.organization, by=admin)
    made = Api(secret).call("POST", "/organization/keys", {"name": "Next"})
    new = Api(made.pop("key"))
    new.call("DELETE", f"/organization/keys/{old.pk}")
    [listed] = new.call("GET", "/organization/keys")["items"]
    assert (listed["id"], listed["made_by"], listed["from_operator"]) == (made["id"], "u-admin", False)
    assert Api(secret).send("GET", "/organization/keys").status_code == 401
    assert new.call("GET", "/organization/checklist")["key"]


def test_no_form_that_shows_a_secret_makes_a_second_one_on_reload(admin):
    client = signed_in_as(admin)
    for page, address, fields, made in [
        (PAGE, PAGE, {}, admin.organization.keys.filter(person=None)),
        ("/settings/connect/", "/settings/connect/", {"companion": "desk"}, admin.keys),
        ("/organization/", "/organization/invitations/", {"role": "member"}, admin.organization.links),
    ]:
        for count in (1, 2):
            form = {"csrfmiddlewaretoken": str(client.get(page).context["csrf_token"]), **fields}
            assert client.post(address, form | {"name": "x" * 101, "role": "king"}).status_code == 422
            assert client.post(address, form).status_code == 200
            assert "sent already" in client.post(address, form, follow=True).text
            assert made.count() == count


@pytest.mark.parametrize("rank", [{"role": Role.PLATFORM_ADMIN}, {"is_staff": True}])
def test_an_admins_key_deletes_nobody_whom_its_maker_may_not_change(admin, owner, teammate, client, rank):
    Person.objects.filter(pk=owner.pk).update(**rank)
    secret = issue_key(admin.organization, by=admin)[1]
    through_key = Someone(owner, secret)
    assert through_key.send("DELETE").status_code == 403
    assert through_key.with_personal_key().send("DELETE").status_code == 403
    client.post(through_key.call("POST", "/sign-in-links")["url"])
    assert client.post("/settings/account/delete/", {"sure": "on"}).status_code == 403
    assert "/settings/account/delete/" not in client.get("/settings/account/").text

    Someone(owner, issue_key(owner.organization, person=owner)[1]).call("DELETE")
    Someone(admin, secret).call("DELETE")
    Someone(teammate, secret).call("DELETE")
    assert not Person.objects.exists()
