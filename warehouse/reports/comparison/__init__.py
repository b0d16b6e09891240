"""Two selections compared: the rows, the gate that judges them, and the report."""
