import re
from pathlib import Path

import pytest

from noticeledger import environment
from notifications.accounts.authentication import sso_settings
from notifications.core.encryption.keys import KEY_NAMES, ROTATABLE, variable
from notifications.core.errors import SetupError

ROOT = Path(__file__).parents[2]
OURS = r"NOTICELEDGER_[A-Z_]*[A-Z]\b"
READ_BY_NAME = r"""(?:environ\.get\(|getenv\(|environ\[)\s*["'](\w+)["'](?!\] =)"""
# Keys of the WSGI environment.
NOT_A_VARIABLE = {"CONTENT_LENGTH", "CONTENT_TYPE", "PATH_INFO", "SERVER_PROTOCOL"}


def test_the_reference_lists_every_variable_that_the_code_reads():
    files = [
        path
        for top in ("noticeledger", "notifications", "templates_admin", "reconcile")
        for path in (ROOT / top).rglob("*.py")
    ]
    source = "\n".join(path.read_text() for path in files if path.name != "variables.py")
    read = {*re.findall(OURS, source), *re.findall(READ_BY_NAME, source)} - NOT_A_VARIABLE
    read |= {variable(name) for name in (*KEY_NAMES, *(f"next_{name}" for name in ROTATABLE))}
    single_sign_on = {environment.SINGLE_SIGN_ON + name for name in sso_settings.KNOWN}
    listed = set(re.findall(r"`([A-Z][A-Z_]+)`", (ROOT / "docs/operating.md").read_text()))
    assert read | single_sign_on <= listed
    assert {name for name in listed if re.fullmatch(f"{OURS}|DATABASE_URL", name)} == {
        *environment.KNOWN,
        *single_sign_on,
    }


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("NOTICELEDGER_SECOND_FACTER", "NOTICELEDGER_SECOND_FACTOR"),
        ("NOTICELEDGER_DATABASE_URL", "DATABASE_URL"),
        ("NOTICE_LEDGER_URL", "NOTICELEDGER_URL"),
        ("noticeledger_url", "NOTICELEDGER_URL"),
    ],
)
def test_a_misspelt_variable_is_named_with_the_right_one(monkeypatch, tmp_path, name, meant):
    monkeypatch.setenv(name, "x")
    assert environment.misspelt(tmp_path) == [
        f"{name} is not a setting, and is ignored. Did you mean {meant}?"
    ]


def test_a_variable_that_the_providers_file_names_is_not_misspelt(monkeypatch, tmp_path):
    monkeypatch.setenv("NOTICELEDGER_POSTMARK", "x")
    assert environment.misspelt(tmp_path)
    (tmp_path / "providers.toml").write_text('[mail]\ntoken_env = "NOTICELEDGER_POSTMARK"\n')
    assert not environment.misspelt(tmp_path)


def test_an_empty_log_level_is_the_default_and_an_unknown_one_is_named(monkeypatch):
    monkeypatch.setenv("LEVEL", "")
    assert environment.log_level("LEVEL") == "INFO"
    monkeypatch.setenv("LEVEL", "verbose")
    with pytest.raises(SetupError, match="LEVEL must be INFO"):
        environment.log_level("LEVEL")
