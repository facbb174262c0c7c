"""The pages for webhook endpoints and their deliveries."""
