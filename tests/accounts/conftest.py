import httpx
import pytest
from oidc_provider_mock import run_server_in_thread


@pytest.fixture(scope="session")
def oidc_server():
    with run_server_in_thread(require_client_registration=True, require_nonce=True) as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def use_sso(oidc_server, settings, monkeypatch):
    """`use_sso(our_address)` registers us with a real OpenID provider, and returns an HTTP client for it."""
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    monkeypatch.setenv("no_proxy", "localhost")

    def register(our_address):
        wanted = {
            "redirect_uris": [f"{our_address}/accounts/sso/callback/"],
            "token_endpoint_auth_method": "client_secret_basic",
        }
        client = provider.post("/oauth2/clients", json=wanted).json()
        settings.OIDC = {
            "ISSUER": oidc_server,
            "CLIENT_ID": client["client_id"],
            "CLIENT_SECRET": client["client_secret"],
            "ADMIN_GROUPS": "it",
            "APPROVER_GROUPS": "compliance; cn=legal,dc=example",
        }
        return provider

    with httpx.Client(base_url=oidc_server, trust_env=False) as provider:
        yield register


@pytest.fixture
def provider(world, use_sso):
    return use_sso("http://testserver")
