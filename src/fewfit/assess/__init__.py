"""Judging predictions and fits: arrays in, tables out."""
