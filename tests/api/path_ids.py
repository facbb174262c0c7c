from tests.mailings.support import confirmed, seller, table


def existing_ids(world):
    """An id for each parameter in a path that takes one."""
    notice = world.post("dropped-first@example.com")
    world.post("hard-bounce@example.com")
    world.work(5, seconds=11)
    return {
        "notice_id": str(notice),
        "mailing_id": str(confirmed(world, table(seller(1))).id),
        "case_id": str(world.open_cases(notice)[0].id),
        "suppression_id": world.api.get("/api/v1/suppressions").json()["items"][0]["id"],
    }
