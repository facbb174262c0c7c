"""Stand-in providers that speak the real wire protocols. Nothing here touches Django."""
