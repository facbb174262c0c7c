"""The files that go with a notice's email: taking them in, keeping them, and sending them in bounded memory."""
