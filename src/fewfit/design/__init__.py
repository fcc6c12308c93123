"""Terms, and the Design that they make from some training rows."""
