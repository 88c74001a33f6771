"""Asking for a password link by e-mail. The answer is the same whether or not the address is known."""

import logging
import threading
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from companions.accounts.forms import ForgottenPasswordForm
from companions.accounts.links import issue_link
from companions.accounts.locking import locked
from companions.accounts.models import Link, Person
from companions.errors import NotFound
from memory_admin.actions.addresses import DEFAULT_HOST, absolute_url
from memory_admin.pages.posting import allow_get_or_post, posted

log = logging.getLogger(__name__)

# Anyone can fill the form in, and must not be able to flood a mailbox with it.
PAUSE = timedelta(minutes=5)


@allow_get_or_post
def forgotten_password(request: HttpRequest) -> HttpResponse:
    if not settings.EMAIL_URL:
        raise NotFound(_("This server sends no e-mail. Ask its operator for a password link."))
    form = ForgottenPasswordForm(posted(request))
    if not form.is_valid():
        return render(request, "pages/entry/forgotten_password.html", {"form": form, "sent": "sent" in request.GET})
    people = Person.objects.filter(email__iexact=form.cleaned_data["email"], is_active=True).exclude(login=None)
    # The Host header is the asker's to choose, so the link never uses it.
    listening = f"http://{DEFAULT_HOST}:{request.META['SERVER_PORT']}"
    mails = [mail for person in people if (mail := _mail_for(person, listening))]
    # Waiting for the mail server, or failing with it, would show that the address is known.
    threading.Thread(target=_send, args=[mails], name="password-mail", daemon=True).start()
    return redirect(reverse("forgotten-password", query={"sent": 1}))


def _mail_for(person: Person, listening: str) -> EmailMessage | None:
    with locked(person):
        if person.links.filter(purpose=Link.Purpose.PASSWORD, created_at__gt=timezone.now() - PAUSE).exists():
            return None
        _link, link_path = issue_link(Link.Purpose.PASSWORD, person=person)
    context = {"login": person.login, "url": absolute_url(link_path, listening=listening)}
    with translation.override(person.language or translation.get_language()):
        body = render_to_string("pages/entry/password_mail.txt", context)
        return EmailMessage(_("Choose a new password for Memory Admin"), body, to=[person.email])


def _send(mails: list[EmailMessage]) -> None:
    for mail in mails:
        try:
            mail.send()
        except (OSError, ValueError):
            log.exception("A password link could not be sent. Check EMAIL_URL and EMAIL_FROM.")
