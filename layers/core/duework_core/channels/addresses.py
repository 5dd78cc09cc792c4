"""Which addresses a webhook may reach. Judged on the address that is dialled, never on a name."""

from contextlib import suppress
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

# Among the ranges, this opens them to plain HTTP. `duework dev --host` sets it; the template's pattern refuses it.
PLAIN_HTTP = "plain-http"
# Metadata and credential endpoints. No parameter opens these.
_NEVER = [ip_network(net) for net in ("169.254.0.0/16", "fe80::/10", "fd00:ec2::/32")]
_GLOBAL_V6 = ip_network("2000::/3")
# `is_global` admits some of these on some Pythons. The IPv6 ones tunnel to an IPv4 address.
_SPECIAL = [ip_network(net) for net in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")]


def is_allowed(address: str, *, tls: bool, private_ranges: str) -> bool:
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
        ip = ip.ipv4_mapped
    if ip.is_multicast or ip.is_unspecified or any(ip in net for net in _NEVER):
        return False
    if any(ip in net for net in _opened(private_ranges)):
        return tls or ip.is_loopback or PLAIN_HTTP in private_ranges
    return tls and ip.is_global and (ip.version == 4 or ip in _GLOBAL_V6) and not any(ip in net for net in _SPECIAL)


def _opened(private_ranges: str) -> list[IPv4Network | IPv6Network]:
    """The template's pattern lets through some text that is no range. That opens nothing."""
    networks = []
    for text in private_ranges.split(","):
        with suppress(ValueError):
            networks.append(ip_network(text.strip(), strict=False))
    return networks
