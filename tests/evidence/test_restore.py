"""The commands as an operator runs them, on a database that has been dumped and restored."""

import subprocess

import pytest

from noticeledger.database.private import NAME
from noticeledger.database.programs import find_programs
from tests.instance import new_instance


@pytest.mark.long
def test_seals_survive_dump_and_restore_and_a_pack_needs_no_instance(tmp_path):
    with new_instance() as instance, new_instance() as stranger:
        pack = tmp_path / "pack.zip"
        instance.seed(20)
        with instance.postgres.in_use():

            def program(name, *arguments):
                place = ["-h", instance.postgres.socket_folder, "-p", "5432", "-U", NAME]
                subprocess.run([find_programs() / name, *place, *arguments], check=True, capture_output=True)

            program("pg_dump", "-Fc", "-f", tmp_path / "dump", NAME)
            program("createdb", "restored")
            program("pg_restore", "-d", "restored", tmp_path / "dump")
            for setting in ("timezone = 'Asia/Tokyo'", "datestyle = 'ISO, DMY'", "bytea_output = 'escape'"):
                instance.sql(f"ALTER DATABASE restored SET {setting}")
            instance.environment["DATABASE_URL"] = (
                f"postgresql://{NAME}@/restored?host={instance.postgres.socket_folder}"
            )
            assert instance.run("evidence", "export", pack).returncode == 0
            change = "SET session_replication_role = replica; UPDATE audit_auditevent SET actor_name = ''"
            program("psql", "-c", f"{change} WHERE object_id = 'evidence export'", "restored")
            verified = instance.run("audit", "verify")
        assert verified.returncode == 1 and "Not intact: 1 problem in" in verified.stderr
        assert verified.stdout.startswith("changed: audit_event")
        assert "Intact. Notices: 20." in stranger.run("evidence", "verify", pack).stdout
        assert not stranger.folder.exists()


def test_by_default_a_cut_off_tail_is_caught():
    with new_instance() as instance:
        instance.seed(5)
        with instance.postgres.in_use():
            assert instance.run("audit", "seal").returncode == 0
            assert instance.run("audit", "verify").returncode == 0
            last = "(SELECT max(number) FROM evidence_seal)"
            instance.sql(
                f"SET session_replication_role = replica; DELETE FROM evidence_seal WHERE number = {last}"
            )
            result = instance.run("audit", "verify")
        assert result.returncode == 1
        assert "copy" in (result.stdout + result.stderr).lower()
