"""Which setting of a benchmark wins, and how it scales."""
