"""The flags and variables that say who may call a server."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from warmer_server.cli.server.flags import FILE, group, option

if TYPE_CHECKING:
    from warmer_server.api.access import Access


@group(
    "access",
    option("--keys-file", type=FILE, help="API keys, in TOML. Changes apply with no restart."),
    option("--allow-keyless", is_flag=True, help="Listen beyond loopback even with no API key."),
    option("--tls-cert", type=FILE, help="Serve over TLS, with this PEM certificate chain."),
    option("--tls-key", type=FILE, help="The certificate's private key."),
    option("--tls-client-ca", type=FILE, help="Let in only clients that this authority signed."),
)
def with_access_flags(
    keys_file: Path | None,
    allow_keyless: bool,
    tls_cert: Path | None,
    tls_key: Path | None,
    tls_client_ca: Path | None,
) -> "Access":
    from warmer_server.api.access import Access, Tls
    from warmer_server.api.keyring import Keyring

    tls = None
    if tls_cert and tls_key:
        tls = Tls(tls_cert, tls_key, tls_client_ca)
        tls.check()
    elif tls_cert or tls_key or tls_client_ca:
        raise ValueError("TLS needs both --tls-cert and --tls-key")
    return Access(Keyring(os.environ, keys_file), tls, allow_keyless)
