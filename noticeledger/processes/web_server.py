"""The web server's process. It takes granian's own arguments."""

from granian.cli import entrypoint
from granian.server.mp import WorkerProcess

if __name__ == "__main__":
    # granian would start each worker afresh. Forked after this import, they share 100 MB of loaded code.
    import noticeledger.web.rsgi  # noqa: F401

    # granian has no option for this. tests/faults/test_serve.py fails if it stops working.
    WorkerProcess._spawn_method = "fork"
    entrypoint()  # type: ignore[no-untyped-call]
