"""Query results in; tables, markdown and charts out."""
