"""Which addresses a webhook may be posted to.

The HTTP client asks `refusal` about the very IP address that it then connects to, or hands to the proxy.
"""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from notifications.core.errors import Refused, SetupError
from notifications.providers.setting_types import Url

Address = IPv4Address | IPv6Address
Networks = Sequence[IPv4Network | IPv6Network]

SETTING = "NOTICELEDGER_WEBHOOK_NETWORKS"
LOOPBACK: Networks = (ip_network("127.0.0.0/8"), ip_network("::1"))
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Some Pythons call these global: protocol assignments, 6to4 and its relays, and Azure's host address.
_ALSO_PRIVATE = [ip_network(n) for n in ("192.0.0.0/24", "2002::/16", "192.88.99.0/24", "168.63.129.16")]


def parse_networks(text: str) -> Networks:
    try:
        return [ip_network(each) for each in text.replace(",", " ").split()]
    except ValueError as error:
        raise SetupError(f"{SETTING} must list addresses or networks, as in 10.1.0.0/16: {error}.") from None


def _unwrapped(address: Address) -> Address:
    if isinstance(address, IPv4Address):
        return address
    return IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address


def _is_public(address: Address) -> bool:
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in n for n in _ALSO_PRIVATE)


def refusal(address: str, *, tls: bool, allowed: Networks) -> str:
    """Why a request may not go to this IP address. Empty if it may."""
    target = _unwrapped(ip_address(address))
    if _is_public(target):
        return "" if tls else "Plain http is not allowed to a public address. Use https."
    if any(target in network for network in allowed):
        return ""
    return f"The address is private. Whoever runs the servers can allow it with {SETTING}."


def check_url(url: str, allowed: Networks) -> None:
    """Refuse what can be told from the text. What a name leads to is checked at each connection."""
    scheme, _, rest = url.partition("://")
    tls = scheme.lower() == "https"
    try:
        TypeAdapter(Url).validate_python(f"https://{rest.partition('?')[0]}")
        host = urlsplit(url).hostname or ""
        usable = scheme.lower() in ("http", "https") and url.isprintable() and not {" ", "#"} & set(url)
    except (ValidationError, ValueError):
        usable = False
    if not usable:
        raise Refused("Give an https address with no spaces, user name or #.", field="url")
    try:
        found = refusal("127.0.0.1" if host == "localhost" else host, tls=tls, allowed=allowed)
    except ValueError:
        # With plain http, a name is of use only if it may lead to a private network.
        useless = not tls and all(network.is_loopback for network in allowed)
        found = (
            f"Give an https address. Plain http is allowed only to the networks in {SETTING}."
            if useless
            else ""
        )
    if found:
        raise Refused(found, field="url")
