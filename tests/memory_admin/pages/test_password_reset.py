import email.policy
import re
import threading
from io import StringIO

import environ
import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.core import mail
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from companions.accounts.models import Person
from tests.people import Api
from tests.screens import text_of
from tests.services import free_port

FORM = "/forgotten-password/"
CHOSEN = {"new_password1": "a new long password", "new_password2": "a new long password"}


@pytest.fixture
def with_mail(settings, owner):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    Person.objects.filter(pk=owner.pk).update(email="Olivia@example.org")


def ask(address, **options):
    response = Client().post(FORM, {"email": address}, **options)
    for thread in threading.enumerate():
        if thread.name == "password-mail":
            thread.join()
    return response


def last_line(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out)
    return out.getvalue().split()[-1]


def test_without_mail_the_sign_in_page_names_the_command(client, db):
    assert "memory-admin resetlink" in text_of(client.get(reverse("sign-in")))
    assert client.get(FORM).status_code == ask("olivia@example.org").status_code == 404


def test_the_mailed_link_sets_a_password_once(client, with_mail, owner):
    assert FORM in client.get(reverse("sign-in")).text
    ask("olivia@example.org")
    [sent] = mail.outbox
    assert sent.to == ["Olivia@example.org"]
    link = re.search(r"/link/\S+", sent.body)[0]
    assert client.post(link, CHOSEN).status_code == 302
    owner.refresh_from_db()
    assert owner.check_password(CHOSEN["new_password1"])
    assert client.post(link, CHOSEN).status_code == 404


def test_unknown_deactivated_and_repeated_requests_get_the_same_answer_and_no_mail(with_mail, teammate):
    Person.objects.filter(pk=teammate.pk).update(email="gone@example.org", is_active=False)
    answers = [ask(f"{name}@example.org") for name in ("olivia", "olivia", "nobody", "gone")]
    assert len({(answer.status_code, answer.url, answer.content) for answer in answers}) == 1
    assert len(mail.outbox) == 1


@pytest.mark.parametrize(("public", "expected"), [("", "http://127.0.0.1:80"), ("http://memory.test",) * 2])
def test_the_link_never_takes_its_host_from_the_request(with_mail, settings, public, expected):
    settings.ALLOWED_HOSTS, settings.PUBLIC_URL = ["*"], public
    ask("olivia@example.org", headers={"Host": "elsewhere.test:444"})
    assert f"\n{expected}/link/" in mail.outbox[0].body


def test_a_failing_mail_server_shows_only_in_the_log(with_mail, caplog, monkeypatch):
    def refuse(backend, messages):
        raise ConnectionRefusedError

    monkeypatch.setattr("django.core.mail.backends.locmem.EmailBackend.send_messages", refuse)
    assert ask("olivia@example.org").url == ask("nobody@example.org").url
    assert "Check EMAIL_URL" in caplog.text


def test_resetlink_takes_a_login(client, owner):
    link = last_line("resetlink", "Owner")
    assert "Your login is owner" in text_of(client.get(link))
    client.post(link, CHOSEN)
    assert Client().login(username="owner", password=CHOSEN["new_password1"])


def test_resetlink_lets_a_host_apps_user_choose_a_login_too(client, organization):
    Person.objects.create(organization=organization, user_id="42")
    link = last_line("resetlink", "--org", "acme", "--user", "42")
    assert "This field is required" in text_of(client.post(link, CHOSEN))
    client.post(link, {"login": "Guest", **CHOSEN})
    assert Client().login(username="guest", password=CHOSEN["new_password1"])


def test_createkey_prints_a_working_organization_key(owner):
    assert [one["id"] for one in Api(last_line("createkey", "acme")).call("GET", "/users")["items"]] == ["u-owner"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["resetlink"], "Give a login"),
        (["resetlink", "--org", "acme"], "Give a login"),
        (["resetlink", "nobody"], "Nobody has the login"),
        (["resetlink", "--org", "acme", "--user", "1"], "no user"),
        (["createkey", "nowhere"], "no organization"),
    ],
)
def test_the_commands_name_what_is_wrong(db, arguments, message):
    with pytest.raises(CommandError, match=message):
        call_command(*arguments)


def test_a_password_is_reset_through_a_real_mail_server(client, with_mail, settings, owner):
    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            self.envelope = envelope
            return "250 OK"

    def knows(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"mailer", b"p@ss word"))

    server = Controller(
        mailbox := Mailbox(),
        hostname="127.0.0.1",
        port=free_port(),
        server_hostname="localhost",
        authenticator=knows,
        auth_require_tls=False,
    )
    settings.EMAIL_URL = f"smtp://mailer:p%40ss%20word@127.0.0.1:{server.port}"
    for name, value in environ.Env.email_url_config(settings.EMAIL_URL).items():
        setattr(settings, name, value)
    Person.objects.filter(pk=owner.pk).update(language="fr")
    server.start()
    try:
        ask("olivia@example.org")
    finally:
        server.stop()

    assert (mailbox.envelope.mail_from, mailbox.envelope.rcpt_tos) == ("memory-admin@localhost", ["Olivia@example.org"])
    message = email.message_from_bytes(mailbox.envelope.content, policy=email.policy.default)
    assert "mot de passe" in message["Subject"]
    client.post(re.search(r"http://\S+", message.get_content())[0], CHOSEN)
    assert Client().login(username="owner", password=CHOSEN["new_password1"])
