"""What releasing or withdrawing a revision means for notices."""
