"""The Prefect server, deployments and workers."""
