"""The parts of the investigate flow."""
