"""From what someone asks for to a checked plan, and one invocation of it."""
