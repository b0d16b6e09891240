"""Readers, the store, SQL access and reports. Nothing here knows of Prefect."""
