"""Where a webhook may lead. Admins choose the address, so it must not reach into the operator's own network."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2
from django.conf import settings
from django.utils.translation import gettext as _

from companions.accounts.validation import check_text
from companions.errors import Invalid

Address = IPv4Address | IPv6Address
# Its last 32 bits are the IPv4 address that a gateway passes the connection on to.
NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")


def may_call(address: Address, *, encrypted: bool) -> bool:
    """A public address over HTTPS, or any in the networks that the operator allows."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    unicast = address in GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return encrypted and unicast and address.is_global


def addresses_of(url: httpx2.URL, *, look_up: bool = True) -> list[Address]:
    """Raises `socket.gaierror`. The system reads the host, since 2130706433 and 0x7f.1 are addresses too."""
    found = socket.getaddrinfo(
        url.raw_host, None, type=socket.SOCK_STREAM, flags=0 if look_up else socket.AI_NUMERICHOST
    )
    return list(dict.fromkeys(ip_address(place[0]) for *_rest, place in found))


def check_url(text: str) -> str:
    """Refuses what could never be called. A name can point elsewhere tomorrow, so it is looked up at each delivery."""
    check_text("url", text, limit=2000)
    try:
        url = httpx2.URL(text)
        valid = url.scheme in ("http", "https") and url.host and b"%" not in url.raw_host and url.port != 0
    except (httpx2.InvalidURL, UnicodeError):
        valid = False
    if not valid or (url.port or 0) > 65535:
        raise Invalid("url", _("Give a whole address, such as https://example.com/hooks."))
    if url.userinfo:
        raise Invalid("url", _("Leave the user name and password out. The signature shows who is calling."))
    encrypted = url.scheme == "https"
    if not (encrypted or settings.WEBHOOK_NETWORKS):
        raise Invalid("url", _("Give an https:// address."))
    with suppress(socket.gaierror):
        known = addresses_of(url, look_up=url.host == "localhost")
        if not any(may_call(address, encrypted=encrypted) for address in known):
            raise Invalid(
                "url",
                _("A private address, or plain HTTP, needs the operator to list it in MEMORY_ADMIN_WEBHOOK_NETWORKS."),
            )
    return text
