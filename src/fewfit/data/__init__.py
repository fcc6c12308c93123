"""Frame -> Dataset: the target, each column's role and type, gaps and splits."""
