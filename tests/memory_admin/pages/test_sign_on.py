"""Single sign-on, against a real provider on loopback."""

import io
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from companions.accounts.links import issue_link
from companions.accounts.models import AccessEntry, Identity, Link, Person, Provider, Role
from memory_admin.actions.organizations import change_membership, invite
from tests.oidc_provider import CLIENT_ID, CLIENT_SECRET, OpenIdProvider, signing_key
from tests.screens import link_in, signed_in_as, text_of

PASSWORD = "a long passphrase"
BEGIN, LINK = "/sign-in/sso/?organization=acme", "/settings/account/sso/"
# To the provider only. One client for all the tests, since making one reads every certificate of the system.
http = httpx.Client(trust_env=False, verify=False)


def sso(*arguments, slug="acme"):
    out = io.StringIO()
    call_command("sso", slug, *arguments, stdout=out)
    return out.getvalue()


@pytest.fixture
def provider(organization, tmp_path):
    running = OpenIdProvider("http://testserver/sign-in/sso/acme/", "http://testserver/sign-in/sso/other/")
    (tmp_path / "secret").write_text(f"{CLIENT_SECRET}\n")
    running.arguments = ["--issuer", running.issuer, "--client-id", CLIENT_ID]
    running.arguments += ["--client-secret-file", str(tmp_path / "secret")]
    sso(*running.arguments)
    yield running
    running.close()


@pytest.fixture
def olivia(owner):
    owner.set_password(PASSWORD)
    owner.email = "olivia@example.org"
    owner.save()
    return owner


def way_back(leaving):
    """Follows the page that leads to the provider, and gives the address that the provider sends the browser to."""
    assert leaving["Refresh"] == f"0; url={link_in(leaving, 'Continue')}"
    return http.get(link_in(leaving, "Continue")).headers["Location"]


def sign_on(provider, subject, client=None, leaving=None, **claims):
    client = client or Client()
    provider.sign_in(subject, **claims)
    client.last = client.get(way_back(leaving or client.get(BEGIN)))
    return client


def link(provider, person, subject, **claims):
    client = signed_in_as(person)
    return sign_on(provider, subject, client, client.post(LINK, {"password": PASSWORD}), **claims)


def who(client):
    return Person.objects.filter(pk=client.session.get("_auth_user_id")).first()


def test_a_newcomer_gets_one_account_by_pkce_and_lands_where_they_were_going(provider, client):
    sso("--anyone")
    page = client.get("/settings/account/", follow=True)
    leaving = client.get(link_in(page, "Use single sign-on"))
    sign_on(provider, "sub-1", client, leaving, name="Émile Zola", email="emile@example.org", email_verified=True)
    person = who(client)
    assert client.last.url == "/settings/account/" and client.session.get_expiry_age() <= 12 * 3600
    assert (person.name, person.email, person.role) == ("Émile Zola", "emile@example.org", Role.MEMBER)
    assert not person.has_password and "sub-1" not in person.user_id
    assert provider.requests[0]["code_challenge_method"] == "S256"
    assert who(sign_on(provider, "sub-1", name="Renamed", email="new@example.org")) == person


@pytest.mark.parametrize("verified", [True, False])
def test_an_email_a_login_or_a_user_id_never_opens_an_account(provider, olivia, verified):
    claims = {"email": olivia.email, "email_verified": verified, "preferred_username": olivia.login}
    provider.in_id_token = claims
    refused = sign_on(provider, olivia.user_id)
    assert refused.last.status_code == 403 and "link it on the Account page" in text_of(refused.last)
    assert who(refused) is None
    sso("--anyone")
    newcomer = who(sign_on(provider, olivia.user_id))
    assert newcomer != olivia and bool(newcomer.email) == verified


def test_a_person_links_their_account_with_its_password_and_can_unlink_it(provider, olivia):
    assert "Refresh" not in signed_in_as(olivia).post(LINK, {"password": "a wrong one"})
    client = link(provider, olivia, "sub-1")
    assert provider.requests[-1]["prompt"] == ["login"]
    assert "Your account is linked" in text_of(client.get(client.last.url))
    assert who(sign_on(provider, "sub-1")) == olivia
    client.post(f"{LINK}unlink/")
    assert who(sign_on(provider, "sub-1")) is None
    assert list(olivia.access_log.order_by("pk").values_list("action", flat=True)) == [
        "identity_linked",
        "identity_unlinked",
    ]


@pytest.mark.parametrize("purpose", [Link.Purpose.OWN_PAGES, Link.Purpose.MEMORY_PAGE])
def test_a_host_apps_link_cannot_link_an_account(provider, teammate, purpose):
    client = signed_in_as(teammate, purpose)
    assert client.post(LINK).status_code == 403
    assert who(sign_on(provider, "of-an-admin", client)) == teammate and client.last.status_code == 403
    assert not Identity.objects.exists()


def test_a_link_is_neither_shared_nor_replaced(provider, olivia, teammate):
    link(provider, olivia, "sub-1")
    assert link(provider, teammate, "sub-1").last.status_code == 403
    assert link(provider, olivia, "sub-2").last.status_code == 403
    assert list(Identity.objects.values_list("person", "subject")) == [(olivia.pk, "sub-1")]


def test_an_answer_works_once_in_the_browser_and_for_the_organization_that_asked(provider, olivia, stranger):
    sso("--anyone")
    sso(*provider.arguments, "--anyone", slug="other")
    provider.sign_in("of-an-admin")
    asker, victim = Client(), signed_in_as(olivia)
    answer = way_back(asker.get(BEGIN))
    victim.post(LINK, {"password": PASSWORD})
    assert victim.get(answer).status_code == 400 and not Identity.objects.exists()
    assert asker.get(answer.replace("/acme/", "/other/")).status_code == 400
    assert asker.get(answer).status_code == 302
    assert asker.get(answer).status_code == 400


def test_a_code_from_another_sign_in_fails_the_pkce_check(provider):
    sso("--anyone")
    provider.sign_in("sub-1")
    thief = Client()
    stolen, own = (dict(parse_qsl(urlsplit(way_back(one.get(BEGIN))).query)) for one in (Client(), thief))
    response = thief.get("/sign-in/sso/acme/", own | {"code": stolen["code"]})
    assert response.status_code == 403 and "invalid_request" in text_of(response) and who(thief) is None


@pytest.mark.parametrize("flaw", ["signature", "expired", "other client", "subject", "secret"])
def test_a_flawed_answer_signs_nobody_in(provider, flaw):
    sso("--anyone")
    if flaw == "signature":
        provider.pyop.signing_key = signing_key("unpublished")
    elif flaw == "expired":
        provider.pyop.id_token_lifetime = -3600
    elif flaw == "other client":
        provider.in_id_token = {"azp": "another-app"}
    elif flaw == "secret":
        provider.client["client_secret"] = "changed"
    client = sign_on(provider, "s" * 256 if flaw == "subject" else "sub-1")
    assert client.last.status_code == 403 and not Person.objects.exists()


def test_a_refusal_or_an_outage_at_the_provider_is_explained(provider, client):
    state = dict(parse_qsl(urlsplit(link_in(client.get(BEGIN), "Continue")).query))["state"]
    assert "access_denied" in text_of(client.get("/sign-in/sso/acme/", {"state": state, "error": "access_denied"}))
    provider.close()
    assert client.get(BEGIN).status_code == 503


def test_the_same_subject_at_another_issuer_is_someone_else(provider, olivia):
    link(provider, olivia, "sub-1")
    other = OpenIdProvider("http://testserver/sign-in/sso/acme/")
    sso("--issuer", other.issuer)
    assert who(sign_on(other, "sub-1")) is None
    assert who(link(other, olivia, "sub-2")) == olivia
    other.close()


def test_groups_decide_who_comes_in_and_who_is_an_admin_at_each_sign_in(provider):
    sso("--admin-groups", "it", "--member-groups", "employees")
    assert who(sign_on(provider, "sub-1", groups=["guests"])) is None
    assert who(sign_on(provider, "sub-1", groups=["it"])).role == Role.ORGANIZATION_ADMIN
    assert who(sign_on(provider, "sub-1", groups=["employees"])).role == Role.MEMBER
    assert who(sign_on(provider, "sub-1")) is None
    changes = AccessEntry.objects.filter(action="membership_changed").order_by("pk")
    assert [(one.actor_kind, one.details["value"]) for one in changes] == [
        ("provider", "organization_admin"),
        ("provider", "member"),
    ]


def test_an_admin_who_has_left_every_group_is_refused_and_is_no_admin_by_password_either(provider, olivia):
    sso("--admin-groups", "it", "--member-groups", "employees")
    assert who(link(provider, olivia, "sub-1", groups=["it"])).is_admin
    assert who(sign_on(provider, "sub-1", groups=[])) is None
    olivia.refresh_from_db()
    assert not olivia.is_admin


@pytest.mark.parametrize(
    ("claim", "token"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["it"]}}),
        ("https://example.org/roles", {"https://example.org/roles": ["it"]}),
        ("role", {"role": "it"}),
    ],
)
def test_groups_are_read_as_providers_write_them(provider, claim, token):
    sso("--admin-groups", "it", "--groups-claim", claim)
    provider.in_id_token = token
    assert who(sign_on(provider, "sub-1")).is_admin


def test_groups_leave_a_platform_admin_alone_and_do_not_undo_a_deactivation(provider, olivia):
    sso("--admin-groups", "it")
    change_membership(olivia, role=Role.PLATFORM_ADMIN)
    assert who(link(provider, olivia, "sub-1")).role == Role.PLATFORM_ADMIN
    change_membership(olivia, is_active=False)
    assert "deactivated" in text_of(sign_on(provider, "sub-1", groups=["it"]).last)


def test_once_it_is_required_a_password_only_leads_to_linking_and_then_to_the_provider(provider, olivia):
    before = signed_in_as(olivia)
    sso("--required")
    assert who(before) is None
    for subject, admitted in [("sub-1", olivia), ("someone-who-stole-the-password", None), ("sub-1", olivia)]:
        client = Client()
        leaving = client.post("/sign-in/", {"username": "owner", "password": PASSWORD})
        assert who(client) is None
        assert who(sign_on(provider, subject, client, leaving)) == admitted
    assert client.post(f"{LINK}unlink/").status_code == 403
    sso("--unlink", olivia.user_id)
    assert who(client) is None and not Identity.objects.exists()


def test_once_it_is_required_a_password_link_signs_nobody_in_and_a_host_apps_link_still_does(provider, olivia, client):
    sso("--required")
    chosen = {"new_password1": "a new long password", "new_password2": "a new long password"}
    assert "Refresh" in client.post(issue_link(Link.Purpose.PASSWORD, person=olivia)[1], chosen)
    assert who(client) is None
    assert who(signed_in_as(olivia, Link.Purpose.OWN_PAGES)) == olivia


@pytest.mark.parametrize("required", [True, False])
def test_an_invitation_can_be_taken_up_by_single_sign_on(provider, admin, client, required):
    sso("--required" if required else "--no-required")
    _, path = invite(admin.organization, Role.ORGANIZATION_ADMIN, by=admin)
    assert ("password1" in client.get(path).text) != required
    posted = {"login": "new", "password1": PASSWORD, "password2": PASSWORD} if required else {"sso": ""}
    person = who(sign_on(provider, "sub-1", client, client.post(path, posted)))
    assert person.is_admin and not person.has_password and client.get(path).status_code == 404


def test_an_invitation_that_lapses_on_the_way_gives_nothing(provider, admin, client):
    leaving = client.post(invite(admin.organization, Role.ORGANIZATION_ADMIN, by=admin)[1], {"sso": ""})
    change_membership(admin, role=Role.MEMBER)
    assert who(sign_on(provider, "sub-1", client, leaving)) is None


def test_with_several_providers_the_sign_in_page_names_no_organization(provider, stranger, client):
    sso(*provider.arguments, slug="other")
    page = client.get("/sign-in/")
    assert "short name" in page.text and "acme" not in page.text
    assert "Refresh" in client.get("/sign-in/sso/", {"organization": " Acme "})
    for name in ("nobody", "", "\x00"):
        assert client.get("/sign-in/sso/", {"organization": name}).status_code == 404


def test_a_sign_in_never_ends_on_another_site(provider, client):
    sso("--anyone")
    assert sign_on(provider, "sub-1", client, client.get(f"{BEGIN}&next=//elsewhere.test/")).last.url == "/"


def test_the_command_shows_and_logs_everything_but_the_secret(provider):
    shown = sso()
    logged = str(list(AccessEntry.objects.values_list("details", flat=True)))
    assert "/sign-in/sso/acme/" in shown and provider.issuer in shown and provider.issuer in logged
    assert CLIENT_SECRET not in shown + logged
    assert "is off" in sso("--remove") and not Provider.objects.exists()


def test_the_command_names_what_is_wrong_and_changes_nothing(provider, teammate):
    for arguments, message in [
        (["--issuer", "ftp://127.0.0.1"], "https://"),
        (["--issuer", f"{provider.issuer}/other"], "does not match"),
        (["--client-id", ""], "client_id"),
        (["--scopes", "profile"], "openid"),
        (["--client-secret-file", "/no/such/file"], "No such file"),
        (["--unlink", teammate.user_id], "not linked"),
    ]:
        with pytest.raises(CommandError, match=message):
            sso(*arguments)
    assert Provider.objects.get().issuer == provider.issuer
