"""Authlib's authorization server over our grants. It checks each request, and the actions do the rest."""

from dataclasses import dataclass
from typing import Any

from authlib.integrations.django_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import (
    AuthorizationCodeGrant,
    ClientMixin,
    InvalidGrantError,
    OAuth2Error,
    OAuth2Request,
    RefreshTokenGrant,
)
from authlib.oauth2.rfc6749.responses import JsonResponse
from authlib.oauth2.rfc7009 import RevocationEndpoint
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter
from django.utils.crypto import constant_time_compare

from memory_admin.actions.grants import tokens
from memory_admin.actions.grants.clients import AUTH_METHODS, Client, find_client, site_of
from memory_admin.actions.grants.models import Token
from memory_admin.doors.discovery import SCOPE, is_our_resource


@dataclass(frozen=True)
class AskingClient(ClientMixin):
    client: Client

    def get_client_id(self) -> str:
        return self.client.id

    def get_default_redirect_uri(self) -> str | None:
        return self.client.redirect_uris[0] if len(self.client.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        """There is one, whatever is asked for: assistants send scopes of their own making."""
        return SCOPE

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return self.client.may_return_to(redirect_uri)

    def check_client_secret(self, client_secret: str) -> bool:
        return self.client.secret is not None and constant_time_compare(client_secret, self.client.secret)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        """A secret may come in the header or in the form."""
        return (method == "none") == (self.client.secret is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return True


@dataclass(frozen=True)
class Presented:
    """A code or a token, as Authlib asks about it."""

    token: Token
    asked_scope: str | None = None
    code_challenge_method = "S256"

    @property
    def code_challenge(self) -> str:
        return self.token.grant.code_challenge

    def get_redirect_uri(self) -> str:
        return self.token.grant.redirect_uri

    def get_scope(self) -> str:
        return self.asked_scope or SCOPE

    def check_client(self, client: AskingClient) -> bool:
        return self.token.grant.client_digest == client.client.digest


class Server(AuthorizationServer[AskingClient, Any]):
    def __init__(self, issuer: str) -> None:
        super().__init__(AskingClient, Presented)
        self.issuer = issuer
        self.register_grant(CodeGrant, [AlwaysS256()])
        self.register_grant(RefreshGrant)
        self.register_endpoint(Revocation)
        self.register_extension(Issuer(issuer))

    def query_client(self, client_id: str) -> AskingClient | None:
        client = find_client(client_id)
        return AskingClient(client) if client else None


@dataclass(frozen=True)
class Issuer(IssuerParameter):
    issuer: str

    def get_issuer(self) -> str:
        return self.issuer


class AlwaysS256(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]

    def is_code_challenge_required(self, request: OAuth2Request[Any, Any]) -> bool:
        return True


class CodeGrant(AuthorizationCodeGrant[AskingClient, Any, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = list(AUTH_METHODS)

    def validate_authorization_request_payload(self, redirect_uri: str) -> None:
        super().validate_authorization_request_payload(redirect_uri)
        _check_resource(self)

    def generate_authorization_code(self) -> str:
        request = self.request
        return tokens.consent(
            request.user,
            request.client.client,
            companion=request.form.get("companion", ""),
            site=site_of(self.redirect_uri or ""),
            redirect_uri=request.payload.redirect_uri or "",
            code_challenge=request.payload.data["code_challenge"].strip(),
        )

    def save_authorization_code(self, code: str, request: OAuth2Request[AskingClient, Any]) -> None:
        """It was saved as it was made."""

    def query_authorization_code(self, code: str, client: AskingClient) -> Presented | None:
        found = _presented(code, Token.Kind.CODE)
        return found if found and found.check_client(client) else None

    def create_token_response(self) -> JsonResponse:
        return _exchanged(self, self.request.authorization_code)


class RefreshGrant(RefreshTokenGrant[AskingClient, Any, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = list(AUTH_METHODS)

    def authenticate_refresh_token(self, refresh_token: str) -> Presented | None:
        return _presented(refresh_token, Token.Kind.REFRESH, self.request.payload.scope)

    def create_token_response(self) -> JsonResponse:
        return _exchanged(self, self.request.refresh_token)


class Revocation(RevocationEndpoint[AskingClient, Any, Any]):
    def query_token(self, token_string: str, token_type_hint: str) -> Presented | None:
        return _presented(token_string, token_type_hint.removesuffix("_token"))

    def revoke_token(self, token: Presented, request: OAuth2Request[AskingClient, Any]) -> None:
        tokens.end_grant(token.token.grant)


def _presented(secret: str, kind: str, asked_scope: str | None = None) -> Presented | None:
    token = tokens.find_token(secret, kind)
    return Presented(token, asked_scope) if token else None


def _check_resource(grant: Any) -> None:
    """A token that was asked for on behalf of another server must not work here (RFC 8707)."""
    asked = grant.request.payload.datalist.get("resource", ())
    if not all(is_our_resource(one, grant.server.issuer) for one in asked if one):
        raise OAuth2Error("The resource is not this server's MCP address.", error="invalid_target")


def _exchanged(grant: CodeGrant | RefreshGrant, presented: Presented) -> JsonResponse:
    _check_resource(grant)
    pair = tokens.exchange(presented.token)
    if pair is None:
        raise InvalidGrantError("This was used before, or its grant has ended. Ask for consent again.")
    body = {
        "access_token": pair.access,
        "refresh_token": pair.refresh,
        "token_type": "Bearer",
        "expires_in": int(tokens.LIFETIMES[Token.Kind.ACCESS].total_seconds()),
        "scope": SCOPE,
    }
    return JsonResponse(body, headers=grant.TOKEN_RESPONSE_HEADER)
