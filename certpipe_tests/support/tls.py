"""A made-up certificate authority, for servers on loopback."""

import ssl

import trustme


def certified(pem_file=None):
    """The context that a server presents, and one that trusts it. The authority's own certificate goes to the file."""
    issuer = trustme.CA()
    served, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    issuer.issue_cert("127.0.0.1", "localhost").configure_cert(served)
    issuer.configure_trust(trusting)
    if pem_file:
        issuer.cert_pem.write_to_path(pem_file)
    return served, trusting
