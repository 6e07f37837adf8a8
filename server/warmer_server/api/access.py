"""What the operator asks of those who call a server."""

import ipaddress
import logging
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from warmer_server.api.keyring import Keyring

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tls:
    """PEM files."""

    cert: Path
    key: Path
    client_ca: Path | None = None

    def check(self) -> None:
        """gRPC would say of any fault here only that it cannot bind the port."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self.cert, self.key, password="")
        except OSError:
            raise ValueError(
                f"{self.cert} and {self.key} must be a PEM certificate and its own private key, "
                "with no passphrase"
            ) from None
        try:
            if self.client_ca:
                context.load_verify_locations(self.client_ca)
        except OSError:
            raise ValueError(f"{self.client_ca} holds no PEM certificate") from None


@dataclass(frozen=True)
class Access:
    keys: Keyring = field(default_factory=Keyring)
    tls: Tls | None = None
    allow_keyless: bool = False

    def check_listening_on(self, ip: str) -> None:
        """Raises ValueError if that would open the server to a network by accident."""
        if ipaddress.ip_address(ip).is_loopback:
            return
        if not (self.keys or self.allow_keyless):
            raise ValueError(
                f"{ip} is beyond loopback and there is no API key, so anyone who can reach it "
                "could read and delete everything. Set WARMER_ADMIN_KEYS (`openssl rand -hex 24` "
                "makes a key) or --keys-file, or accept the risk with --allow-keyless"
            )
        if self.keys and not self.tls:
            _log.warning("without --tls-cert, API keys reach this server in the clear")
