"""After the database has gone back in time: the pause, the gap, and the notices that may have gone out in it."""
