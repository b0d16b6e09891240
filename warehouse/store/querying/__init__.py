"""How SQL reaches the stored files: the views in sql/, and the user's own queries."""
