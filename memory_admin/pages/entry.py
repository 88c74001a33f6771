"""Ways in: the sign-in form, and links that work once."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth import views as auth_views
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from companions.accounts.forms import LOGIN_TAKEN, JoinForm, SetupForm, SignInForm, choose_password_form
from companions.accounts.guards import OWN_PAGES_ONLY, PersonRequest, own_pages_only, signed_in
from companions.accounts.links import find_link, use_up
from companions.accounts.models import Link, Person, Role
from companions.accounts.throttling import Buckets
from companions.errors import Invalid, NotFound, TooMany
from memory_admin.actions.organizations import create_organization
from memory_admin.pages.posting import allow_get_or_post, posted

OWN_PAGES_SESSION = timedelta(hours=1)
attempts = Buckets()


@require_safe
@signed_in
def home(request: PersonRequest) -> HttpResponse:
    return redirect("collective" if request.user.is_admin and not own_pages_only(request) else "memory")


class SignIn(auth_views.LoginView):
    template_name = "entry/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return super().get_context_data(**given, sends_mail=bool(settings.EMAIL_URL))

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Counted before the password is checked, so that guesses sent in parallel count too."""
        login = Person.normalize_username(request.POST.get("username", "")).strip().lower()
        wait = attempts.take(f"address:{request.META.get('REMOTE_ADDR')}", burst=60, a_minute=30)
        if wait := wait or attempts.take(f"login:{login}", burst=10, a_minute=1):
            raise TooMany(_("Too many attempts. Try again in %(seconds)s seconds.") % {"seconds": wait}, wait)
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        attempts.refill(f"login:{form.get_user().login}")
        self.request.session.flush()
        return super().form_valid(form)


@allow_get_or_post
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses the link up: mail scanners and link previews send a GET."""
    link = find_link(token)
    if link is None:
        raise NotFound(_("This link has expired, or has been used already."))
    form = _form_for(link, posted(request))
    if request.method != "POST" or (form and not form.is_valid()):
        return render(request, "entry/link.html", {"link": link, "form": form})

    with transaction.atomic():
        use_up(link)
        person = _person_for(link, form)
    request.session.flush()
    auth.login(request, person)
    if link.purpose == Link.Purpose.OWN_PAGES:
        request.session[OWN_PAGES_ONLY] = True
        request.session.set_expiry(OWN_PAGES_SESSION)
    return redirect("home")


def _form_for(link: Link, data: Any) -> Any:
    if link.purpose == Link.Purpose.PASSWORD:
        assert link.person
        return choose_password_form(link.person, data)
    forms = {Link.Purpose.SETUP.value: SetupForm, Link.Purpose.INVITATION.value: JoinForm}
    return forms[link.purpose](data) if link.purpose in forms else None


def _person_for(link: Link, form: Any) -> Person:
    if link.person:
        if form and not form.store():
            raise Invalid("login", str(LOGIN_TAKEN))
        return link.person
    person: Person = form.save(commit=False)
    if link.organization:
        person.organization, person.role = link.organization, link.role
    else:
        person.organization = create_organization(form.cleaned_data["slug"], form.cleaned_data["organization_name"])
        person.role, person.is_staff = Role.PLATFORM_ADMIN, True
    person.save()
    return person


urlpatterns = [
    path("", home, name="home"),
    path("sign-in/", SignIn.as_view(), name="sign-in"),
    path("sign-out/", auth_views.LogoutView.as_view(), name="sign-out"),
    path("link/<str:token>/", follow_link, name="link"),
]
