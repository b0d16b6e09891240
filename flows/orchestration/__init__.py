"""What every flow needs from Prefect: a server, tasks, and a way to be started from the command line."""
