"""Discovery, registration, and the addresses at which tokens are given and given back."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel, ValidationError

from companions.errors import Invalid
from memory_admin.actions.grants.clients import AUTH_METHODS, register_client
from memory_admin.doors.common import EXPECTED, failure_of
from memory_admin.doors.discovery import MCP_PATH, RESOURCE_METADATA, SCOPE, issuer_for
from memory_admin.doors.oauth.consent import authorize

GRANT_TYPES = ["authorization_code", "refresh_token"]
MAX_REGISTRATION = 2**16


class Registration(BaseModel):
    """RFC 7591 has a server ignore the fields that it has no use for."""

    redirect_uris: list[str]
    client_name: str | None = None
    token_endpoint_auth_method: str | None = None


def for_programs(view: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """No cookie is read, so there is no form token to check."""

    @csrf_exempt
    @require_POST
    @wraps(view)
    def answering(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except EXPECTED as error:
            failure = failure_of(error)
            code = "temporarily_unavailable" if failure.status >= 500 else "invalid_request"
            body = {"error": code, "error_description": failure.message}
            return JsonResponse(body, status=failure.status, headers=failure.headers)

    return answering


@require_safe
def resource_metadata(request: HttpRequest) -> HttpResponse:
    issuer = issuer_for(request)
    return JsonResponse(
        {
            "resource": issuer + MCP_PATH,
            "resource_name": "Memory Admin",
            "authorization_servers": [issuer],
            "scopes_supported": [SCOPE],
            "bearer_methods_supported": ["header"],
        }
    )


@require_safe
def server_metadata(request: HttpRequest) -> HttpResponse:
    issuer = issuer_for(request)
    return JsonResponse(
        {
            "issuer": issuer,
            "authorization_endpoint": f"{issuer}/oauth/authorize",
            "token_endpoint": f"{issuer}/oauth/token",
            "registration_endpoint": f"{issuer}/oauth/register",
            "revocation_endpoint": f"{issuer}/oauth/revoke",
            "scopes_supported": [SCOPE],
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "authorization_response_iss_parameter_supported": True,
        }
    )


@for_programs
def register(request: HttpRequest) -> HttpResponse:
    try:
        asked = _registration(request.body)
        client = register_client(
            name=asked.client_name or "",
            redirect_uris=asked.redirect_uris,
            auth_method=asked.token_endpoint_auth_method or "client_secret_basic",
        )
    except Invalid as error:
        code = "invalid_redirect_uri" if error.field == "redirect_uris" else "invalid_client_metadata"
        return JsonResponse({"error": code, "error_description": str(error)}, status=400)
    registered = {
        "client_id": client.id,
        "client_id_issued_at": int(timezone.now().timestamp()),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": client.auth_method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "scope": SCOPE,
    }
    secret = {"client_secret": client.secret, "client_secret_expires_at": 0} if client.secret else {}
    return JsonResponse(registered | secret, status=201)


def _registration(body: bytes) -> Registration:
    if len(body) > MAX_REGISTRATION:
        raise Invalid("body", f"This is over {MAX_REGISTRATION >> 10} kB.")
    try:
        return Registration.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(str(first["loc"][0]) if first["loc"] else "body", first["msg"]) from None


@for_programs
def token(request: HttpRequest) -> HttpResponse:
    from memory_admin.doors.oauth.protocol import Server

    return Server(issuer_for(request)).create_token_response(request)


@for_programs
def revoke(request: HttpRequest) -> HttpResponse:
    from memory_admin.doors.oauth.protocol import Revocation, Server

    return Server(issuer_for(request)).create_endpoint_response(Revocation.ENDPOINT_NAME, request)


urlpatterns = [
    path(RESOURCE_METADATA, resource_metadata),
    path(RESOURCE_METADATA + MCP_PATH, resource_metadata),
    path(".well-known/oauth-authorization-server", server_metadata),
    path("oauth/register", register),
    path("oauth/authorize", authorize, name="consent"),
    path("oauth/token", token),
    path("oauth/revoke", revoke),
]
