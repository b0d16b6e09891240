"""The code to be measured: the user's working tree, or a private checkout of one commit."""
