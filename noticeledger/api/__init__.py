"""The API as a whole: its routers, its errors and its OpenAPI document."""
