"""From a file to clean lines of text: compression, encoding, and the marks of terminals and CI systems."""
