"""Which addresses a task may send us to."""

import ipaddress
import socket
from collections.abc import Collection

import httpx

from labelsift_connectors.errors import UnreadableError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        ip = ip.ipv4_mapped or ip.sixtofour or (ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip)
    return ip.is_global and not ip.is_multicast


def vetted_addresses(url: httpx.URL, allowed_hosts: Collection[str]) -> list[str]:
    """The host's addresses, if all are public or it is allowed. Connect to these: a second look-up could differ."""
    if url.host in allowed_hosts or url.netloc.decode() in allowed_hosts:
        return [url.host]
    try:
        found = [str(info[4][0]) for info in socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        raise UnreadableError(f"the host {url.host} is not known") from None
    if not all(is_public(address) for address in found):
        raise UnreadableError(f"{url.host} is a private address; add it to LABELSIFT_ALLOWED_HOSTS if you trust it")
    return found
