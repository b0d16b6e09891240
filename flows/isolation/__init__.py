"""Makes the commands of a private checkout use that checkout's code, and refuses those that cannot."""
