"""An OpenID Connect provider on loopback. pyOP does the protocol, PKCE included, and shares no code with our client."""

import functools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from Cryptodome.PublicKey import RSA
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwkest.jwk import RSAKey
from pyop.authz_state import AuthorizationState
from pyop.exceptions import OAuthError
from pyop.provider import Provider
from pyop.subject_identifier import HashBasedSubjectIdentifierFactory
from pyop.userinfo import Userinfo

CLIENT_ID, CLIENT_SECRET = "memory-admin", "a-secret-of-the-client"


@functools.cache
def signing_key(name="published"):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return RSAKey(key=RSA.import_key(pem), alg="RS256", use="sig", kid="only")


class OpenIdProvider:
    """Whoever is in `signed_in` passes its sign-in page. Their claims are served by its userinfo endpoint."""

    def __init__(self, *redirect_uris):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.issuer = f"http://127.0.0.1:{self._server.server_port}"
        self.signed_in, self.in_id_token, self.requests, self._users = None, {}, [], {}
        self.client = {"client_secret": CLIENT_SECRET, "redirect_uris": list(redirect_uris), "response_types": ["code"]}
        endpoints = {f"{name}_endpoint": f"{self.issuer}/{name}" for name in ("authorization", "token", "userinfo")}
        self.pyop = Provider(
            signing_key(),
            {
                **endpoints,
                "issuer": self.issuer.replace("http:", "https:"),  # pyOP insists, and is put right below.
                "jwks_uri": f"{self.issuer}/jwks",
                "scopes_supported": ["openid", "profile", "email"],
                "subject_types_supported": ["public"],
            },
            AuthorizationState(HashBasedSubjectIdentifierFactory("salt")),
            {CLIENT_ID: self.client},
            Userinfo(self._users),
            extra_scopes={"profile": ["name", "groups"]},
        )
        self.pyop.configuration_information["issuer"] = self.issuer
        self.published_keys = self.pyop.jwks
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def sign_in(self, subject, **claims):
        self.signed_in, self._users[subject] = subject, {"sub": subject, **claims}

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server.provider, urlsplit(self.path)
        if url.path == "/authorization":
            asked = provider.pyop.parse_authentication_request(url.query)
            provider.requests.append(asked)
            granted = provider.pyop.authorize(asked, provider.signed_in)
            self._answer(303, {}, Location=granted.request(asked["redirect_uri"]))
        elif url.path == "/userinfo":
            self._answer(200, provider.pyop.handle_userinfo_request("", self.headers).to_dict())
        elif url.path == "/jwks":
            self._answer(200, provider.published_keys)
        elif url.path.endswith("/.well-known/openid-configuration"):
            self._answer(200, provider.pyop.provider_configuration.to_dict())
        else:
            self._answer(404, {})

    def do_POST(self):
        provider, body = self.server.provider, self.rfile.read(int(self.headers["Content-Length"])).decode()
        try:
            tokens = provider.pyop.handle_token_request(body, self.headers, dict(provider.in_id_token))
        except OAuthError as error:
            self._answer(400, {"error": error.oauth_error})
        else:
            self._answer(200, tokens.to_dict())

    def _answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
