def test_it(world):
    n = world.post("took-and-dropped@example.com")
    world.work(1, seconds=3)
    assert world.states(n) == ["delivered"]
    for u in (
        "/notices/",
        f"/notices/{n}/",
        "/review/",
        "/suppressions/",
        "/audit/",
        "/people/",
        "/settings/",
        "/api-keys/",
    ):
        assert world.browser("admin").get(u).status_code == 200
