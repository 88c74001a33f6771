"""An organization's webhooks and their recent deliveries, for its admins."""

from typing import Any

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from companions.accounts.guards import PersonRequest, admins_only
from companions.accounts.models import Delivery, Webhook
from companions.accounts.validation import check_choice
from companions.errors import Invalid
from memory_admin.actions import webhooks
from memory_admin.pages.panels import render_panel
from memory_admin.pages.posting import allow_get_or_post

DELIVERIES_A_PAGE = 25


def _found(request: PersonRequest, pk: int) -> Webhook:
    return webhooks.find_webhook(request.user.organization_id, pk)


@allow_get_or_post
@admins_only
def index(request: PersonRequest) -> HttpResponse:
    """A POST adds one."""
    form: dict[str, Any] = {"chosen": Webhook.Event.values}
    if request.method == "POST":
        form = {"url": request.POST.get("url", ""), "chosen": request.POST.getlist("events")}
        try:
            added = webhooks.add_webhook(request.user.organization_id, form["url"], form["chosen"], by=request.user)
        except Invalid as error:
            form["problem"] = error.message
        else:
            messages.success(request, _("Webhook added. Give its secret to the receiver, then send a test."))
            return redirect("webhook", added.pk)
    last_tried = Delivery.objects.filter(webhook=OuterRef("pk"), tried_at__isnull=False).order_by("-tried_at", "-pk")
    ours = webhooks.webhooks_of(request.user.organization_id).annotate(
        problem=Subquery(last_tried.values("problem")[:1])
    )
    context = {"webhooks": ours, "events": Webhook.Event, **form}
    return render(request, "pages/webhooks/index.html", context, status=422 if "problem" in form else 200)


@require_safe
@admins_only
def detail(request: PersonRequest, pk: int) -> HttpResponse:
    webhook = _found(request, pk)
    page = webhooks.latest_deliveries(webhook, cursor=request.GET.get("cursor"), limit=DELIVERIES_A_PAGE)
    context = {"webhook": webhook, "page": page, "events": Webhook.Event, "chosen": webhook.events}
    context["under_way"] = any(delivery.is_due for delivery in page.items)
    return render(request, "pages/webhooks/detail.html", context)


@require_POST
@admins_only
def save_events(request: PersonRequest, pk: int) -> HttpResponse:
    webhooks.change_webhook(_found(request, pk), events=request.POST.getlist("events"), by=request.user)
    messages.success(request, _("Changes saved."))
    return redirect("webhook", pk)


@require_POST
@admins_only
def set_active(request: PersonRequest, pk: int) -> HttpResponse:
    webhook = _found(request, pk)
    active = check_choice("active", request.POST.get("active", ""), ["true", "false"]) == "true"
    webhooks.change_webhook(webhook, active=active, by=request.user)
    return redirect("webhook", pk)


@require_POST
@admins_only
def replace_secret(request: PersonRequest, pk: int) -> HttpResponse:
    webhooks.replace_secret(_found(request, pk), by=request.user)
    messages.success(request, _("There is a new secret. For a day, messages are signed with the old one too."))
    return redirect("webhook", pk)


@require_POST
@admins_only
def send_test(request: PersonRequest, pk: int) -> HttpResponse:
    webhooks.send_test(_found(request, pk))
    return redirect("webhook", pk)


@require_POST
@admins_only
def send_again(request: PersonRequest, pk: int, delivery: int) -> HttpResponse:
    webhooks.send_again(_found(request, pk), delivery)
    return redirect("webhook", pk)


@allow_get_or_post
@admins_only
def delete(request: PersonRequest, pk: int) -> HttpResponse:
    webhook = _found(request, pk)
    if request.method != "POST":
        back = reverse("webhook", args=[pk])
        return render_panel(request, "pages/webhooks/delete.html", {"webhook": webhook}, back=back)
    webhooks.delete_webhook(webhook, by=request.user)
    messages.success(request, _("Webhook deleted."))
    return redirect("webhooks")


urlpatterns = [
    path("organization/webhooks/", index, name="webhooks"),
    path("organization/webhooks/<int:pk>/", detail, name="webhook"),
    path("organization/webhooks/<int:pk>/events/", save_events, name="webhook-events"),
    path("organization/webhooks/<int:pk>/active/", set_active, name="webhook-active"),
    path("organization/webhooks/<int:pk>/secret/", replace_secret, name="webhook-secret"),
    path("organization/webhooks/<int:pk>/test/", send_test, name="webhook-test"),
    path("organization/webhooks/<int:pk>/deliveries/<int:delivery>/", send_again, name="webhook-again"),
    path("organization/webhooks/<int:pk>/delete/", delete, name="webhook-delete"),
]
