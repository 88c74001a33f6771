"""The sign-in form, and the page that it leads to."""

from typing import Any

from django.conf import settings
from django.contrib.auth import views as auth_views
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from companions.accounts.forms import SignInForm
from companions.accounts.guards import PersonRequest, own_pages_only, signed_in
from companions.accounts.models import Person
from companions.accounts.throttling import Buckets
from companions.errors import TooMany

attempts = Buckets()


@require_safe
@signed_in
def home(request: PersonRequest) -> HttpResponse:
    return redirect("collective" if request.user.is_admin and not own_pages_only(request) else "memory")


class SignIn(auth_views.LoginView):
    template_name = "pages/entry/sign_in.html"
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
