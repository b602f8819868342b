"""Which addresses a task may send us to, and by which way."""

import ipaddress
import socket
from collections.abc import Collection
from urllib.request import getproxies, proxy_bypass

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
        fix = "; if only the proxy knows it, add it to LABELSIFT_ALLOWED_HOSTS" if proxy_for(url) else ""
        raise UnreadableError(f"the host {url.host} is not known{fix}") from None
    if not all(is_public(address) for address in found):
        raise UnreadableError(f"{url.host} is a private address; add it to LABELSIFT_ALLOWED_HOSTS if you trust it")
    return found


def proxy_for(url: httpx.URL) -> str | None:
    """By HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY."""
    proxy = getproxies().get(url.scheme) or getproxies().get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
