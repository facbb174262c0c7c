"""The API calls for notices."""
