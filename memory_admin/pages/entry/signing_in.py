"""The sign-in form, and the page that it leads to."""

from typing import Any

from django.conf import settings
from django.contrib.auth import views as auth_views
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from companions.accounts.forms import SignInForm
from companions.accounts.guards import PersonRequest, own_pages_only, signed_in
from companions.accounts.models import Provider
from memory_admin.pages.entry.admitting import admit
from memory_admin.pages.guessing import count_sign_in, forget_sign_ins


@require_safe
@signed_in
def home(request: PersonRequest) -> HttpResponse:
    return redirect("collective" if request.user.is_admin and not own_pages_only(request) else "memory")


class SignIn(auth_views.LoginView):
    template_name = "pages/entry/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        # Two are enough to know that there are several.
        providers = list(Provider.objects.select_related("organization")[:2])
        return super().get_context_data(**given, providers=providers, sends_mail=bool(settings.EMAIL_URL))

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        count_sign_in(request.POST.get("username", ""), request.META.get("REMOTE_ADDR", ""))
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        forget_sign_ins(form.get_user())
        return admit(self.request, form.get_user(), self.get_success_url())
