from tests.evidence.conftest import assert_intact, command, sealed  # noqa: F401
