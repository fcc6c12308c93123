"""File -> frame: one module per format, the rows that hold data, and how people write numbers."""
