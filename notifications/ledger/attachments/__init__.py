"""The files that go with a notice's email: validation, storage, and a limit on the memory that sending uses."""
