"""Made-up notices for a test instance."""
