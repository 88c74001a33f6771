"""How MCP and its OAuth server name each other."""

from django.http import HttpRequest

from memory_admin.actions.addresses import absolute_url

SCOPE = "memory"
MCP_PATH = "/mcp"
RESOURCE_METADATA = ".well-known/oauth-protected-resource"


def issuer_for(request: HttpRequest) -> str:
    return absolute_url("/", request).rstrip("/")


def is_our_resource(resource: str, issuer: str) -> bool:
    return resource.rstrip("/").removesuffix(MCP_PATH).lower() == issuer.lower()


def challenge_for(request: HttpRequest) -> str:
    """The `WWW-Authenticate` header from which a client with no key finds its way to the consent page."""
    return f'Bearer resource_metadata="{issuer_for(request)}/{RESOURCE_METADATA}{MCP_PATH}", scope="{SCOPE}"'
