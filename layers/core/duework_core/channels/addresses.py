"""Decides which IP addresses a webhook may connect to, as a guard against server-side request forgery.

The check is on the address that is dialled, never on a host name.
"""

from contextlib import suppress
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

# If this word is listed among the private ranges, they may be reached over plain HTTP. `duework dev --host` sets it,
# and the template's pattern refuses it.
PLAIN_HTTP = "plain-http"
# Metadata and credential endpoints. No parameter can allow these.
_ALWAYS_BLOCKED = [ip_network(net) for net in ("169.254.0.0/16", "fe80::/10", "fd00:ec2::/32")]
_GLOBAL_V6 = ip_network("2000::/3")
# Some Python versions count some of these as `is_global`. The IPv6 ones tunnel to an IPv4 address.
_SPECIAL_PURPOSE = [ip_network(net) for net in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")]


def is_allowed(address: str, *, tls: bool, private_ranges: str) -> bool:
    """Return whether the address is public and reached over TLS, or is in a private range that the stack allows."""
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
        ip = ip.ipv4_mapped
    if ip.is_multicast or ip.is_unspecified or any(ip in net for net in _ALWAYS_BLOCKED):
        return False
    if any(ip in net for net in _parse_ranges(private_ranges)):
        return tls or ip.is_loopback or PLAIN_HTTP in private_ranges
    is_global = ip.is_global and (ip.version == 4 or ip in _GLOBAL_V6)
    return tls and is_global and not any(ip in net for net in _SPECIAL_PURPOSE)


def _parse_ranges(private_ranges: str) -> list[IPv4Network | IPv6Network]:
    """Parse comma-separated CIDR ranges. The template's pattern lets some invalid ones through, which are ignored."""
    networks = []
    for text in private_ranges.split(","):
        with suppress(ValueError):
            networks.append(ip_network(text.strip(), strict=False))
    return networks
