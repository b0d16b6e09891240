"""What SQL cannot say."""
