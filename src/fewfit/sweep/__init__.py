"""Hydra multirun: the jobs, their logging and their answer."""
