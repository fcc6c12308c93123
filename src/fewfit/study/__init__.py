"""The study in memory, one module per step. Every interface calls these same functions."""
