import pytest

from notifications.core.errors import SetupError
from notifications.providers.config import load_providers
from notifications.sandbox.server import providers_toml

MAIL = '[mail]\nkind = "postmark"\n'
GOOD = MAIL + 'token = "hunter2"\n'
RELAY = '[relay]\nkind = "smtp"\nhost = "smtp.example.com"\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "providers.toml"


def test_an_absent_or_empty_file_has_no_providers(path):
    assert load_providers(path) == {}
    path.write_text("# nothing yet\n")
    assert load_providers(path) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_providers_come_in_file_order(path, encoding):
    path.write_text(providers_toml("http://127.0.0.1:9000"), encoding=encoding, newline="\r\n")
    providers = load_providers(path, "https://notices.example.com/")
    assert [(name, each.kind, each.settings.sandbox) for name, each in providers.items()] == [
        ("mail", "postmark", True),
        ("text", "twilio", True),
    ]
    assert providers["text"].hook_url == "https://notices.example.com/hooks/text/"


def test_a_secret_may_come_from_the_environment(path, monkeypatch):
    monkeypatch.setenv("MAIL_TOKEN", "hunter2\n")
    path.write_text(MAIL + 'token_env = "MAIL_TOKEN"\nsend_rate = 5\n')
    provider = load_providers(path)["mail"]
    assert provider.settings.token.get_secret_value() == "hunter2"
    assert "hunter2" not in repr(provider.settings)
    assert provider.abilities.send_rate == 5


@pytest.mark.parametrize(
    ("source", "line", "remedy"),
    [
        (MAIL + "token = hunter2\n", 3, "not valid TOML"),
        (MAIL + 'token = "hunter2', 3, "not valid TOML"),
        ('token = "hunter2"\n', 1, "under a heading"),
        ('[[mail]]\nkind = "postmark"\n', 1, "under a heading"),
        ('["my mail"]\nkind = "postmark"\n', 1, "goes into a URL"),
        ('[mail]\ntoken = "hunter2"\n', 1, "`kind` is missing"),
        ('[mail]\nkind = "postmrak"\n', 2, "Did you mean `postmark`?"),
        (MAIL + 'tokne = "hunter2"\n', 3, "Did you mean `token`?"),
        ("\n" + MAIL, 2, "`token` is missing"),
        (MAIL + "token = 5\n", 3, "double quotes"),
        (MAIL + 'token = "hunter2 "\n', 3, "paste it again"),
        (MAIL + 'token_env = "NOT_SET_ANYWHERE"\n', 3, "NOT_SET_ANYWHERE is empty or unset"),
        (MAIL + 'token_env = "hunter2"\n', 3, "empty or unset"),
        (GOOD + 'token_env = "X"\n', 4, "Remove one"),
        (GOOD + 'timeout = "10"\n', 4, "without quotes"),
        (GOOD + "batch = 501\n", 4, "500"),
        (GOOD + 'base_url = "http://api.example.com"\n', 4, "loopback only"),
        (GOOD + 'base_url = "https://a:hunter2@api.example.com"\n', 4, "no credentials"),
        (GOOD + '[text]\nkind = "twilio"\naccount_sid = "AC1"\nauth_token = "hunter2"\n', 4, "add `from`"),
        ('[m]\nkind = "sendgrid"\napi_key = "k"\nwebhook_public_key = "hunter2"\n', 4, "verification key"),
        (RELAY + 'tls = "none"\n', 1, "loopback only"),
        (RELAY + 'password = "hunter2"\n', 1, "both `username` and `password`"),
        (RELAY + 'dkim_key = "hunter2"\n', 4, "PEM"),
    ],
)
def test_a_fault_names_the_line_and_the_remedy_but_no_secret(path, source, line, remedy):
    path.write_text(source)
    with pytest.raises(SetupError) as raised:
        load_providers(path)
    where, _, message = str(raised.value).partition(": ")
    assert where == f"{path}, line {line}"
    assert remedy in message
    assert "hunter2" not in message
