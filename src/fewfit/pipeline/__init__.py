"""DVC projects, their work files, presets and upgrades."""
