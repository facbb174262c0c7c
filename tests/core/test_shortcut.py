import pytest


@pytest.mark.parametrize("path", ["/api/v1/notices", "/hooks/mail/"])
def test_programs_get_the_host_check_and_the_protective_headers(world, client, path):
    assert client.post(path, headers={"host": "elsewhere.example"}).status_code == 400
    reply = client.post(path)
    assert reply.status_code == 401
    assert (reply["Cache-Control"], reply["X-Content-Type-Options"]) == ("no-store", "nosniff")
    assert not reply.cookies


def test_a_wrong_webhook_address_is_not_found(world, client):
    assert client.post("/hooks/mail/more/").status_code == 404
