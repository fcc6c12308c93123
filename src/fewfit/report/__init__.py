"""The HTML pages. They draw tables and compute nothing."""
