"""The commit graph: what a clone says about it, and what the warehouse keeps of it."""
