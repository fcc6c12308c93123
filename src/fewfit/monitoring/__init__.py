"""Checking a saved model against a later table."""
