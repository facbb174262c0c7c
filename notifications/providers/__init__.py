"""One module for each provider. Nothing here touches the database or Django."""
