from datetime import datetime
from typing import Annotated, Any

from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel

from companions.accounts.models import Delivery, Webhook
from memory_admin.actions import webhooks
from memory_admin.doors.api.base import Listing, Paging, Request, listing

router = Router(tags=["Webhooks"])


class WebhookIn(Schema):
    url: str
    events: list[Webhook.Event] = list(Webhook.Event)


class WebhookChangeIn(Schema):
    events: list[Webhook.Event] | None = None
    active: bool | None = None


class WebhookOut(BaseModel):
    id: int
    url: str
    events: list[str]
    active: bool
    secret: str
    created_at: datetime


class DeliveryOut(BaseModel):
    id: int
    message_id: Annotated[str, Field(description="Its `webhook-id` header.")]
    event: str
    data: dict[str, Any]
    state: Delivery.State
    attempts: int
    status: Annotated[int | None, Field(description="The HTTP status of the last attempt.")]
    problem: Delivery.Problem | None
    created_at: datetime
    tried_at: datetime | None
    next_attempt_at: datetime | None


def _webhook(request: Request, pk: int) -> Webhook:
    return webhooks.find_webhook(request.auth.organization_id(), pk)


def _webhook_out(webhook: Webhook) -> dict[str, Any]:
    return {name: getattr(webhook, name) for name in WebhookOut.model_fields}


def _delivery_out(delivery: Delivery) -> dict[str, Any]:
    return {name: getattr(delivery, name) for name in DeliveryOut.model_fields} | {"problem": delivery.problem or None}


@router.get("/webhooks", response=Listing[WebhookOut])
def list_webhooks(request: Request) -> dict[str, Any]:
    return {"items": [_webhook_out(one) for one in webhooks.webhooks_of(request.auth.organization_id())]}


@router.post("/webhooks", response=WebhookOut)
def create_webhook(request: Request, body: WebhookIn) -> dict[str, Any]:
    """Messages follow the Standard Webhooks specification, and carry ids and no words."""
    organization_id = request.auth.organization_id()
    return _webhook_out(webhooks.add_webhook(organization_id, body.url, body.events, by=request.auth.key))


@router.put("/webhooks/{webhook}", response=WebhookOut)
def put_webhook(request: Request, webhook: int, body: WebhookChangeIn) -> dict[str, Any]:
    """Changes the fields given. Pausing gives up what was waiting."""
    found = _webhook(request, webhook)
    webhooks.change_webhook(found, events=body.events, active=body.active, by=request.auth.key)
    return _webhook_out(found)


@router.delete("/webhooks/{webhook}", response={204: None})
def delete_webhook(request: Request, webhook: int) -> Status[None]:
    webhooks.delete_webhook(_webhook(request, webhook), by=request.auth.key)
    return Status(204, None)


@router.post("/webhooks/{webhook}/secret", response=WebhookOut)
def replace_webhook_secret(request: Request, webhook: int) -> dict[str, Any]:
    """For a day, messages are signed with the old secret too."""
    found = _webhook(request, webhook)
    webhooks.replace_secret(found, by=request.auth.key)
    return _webhook_out(found)


@router.post("/webhooks/{webhook}/test", response=DeliveryOut)
def send_test_delivery(request: Request, webhook: int) -> dict[str, Any]:
    """Queues a `webhook.test` message."""
    return _delivery_out(webhooks.send_test(_webhook(request, webhook)))


@router.get("/webhooks/{webhook}/deliveries", response=Listing[DeliveryOut])
def list_deliveries(request: Request, webhook: int, paging: Query[Paging]) -> dict[str, Any]:
    """Latest first."""
    page = webhooks.latest_deliveries(_webhook(request, webhook), cursor=paging.cursor, limit=paging.limit)
    return listing(page, _delivery_out)


@router.post("/webhooks/{webhook}/deliveries/{delivery}/retry", response=DeliveryOut)
def retry_delivery(request: Request, webhook: int, delivery: int) -> dict[str, Any]:
    return _delivery_out(webhooks.send_again(_webhook(request, webhook), delivery))
