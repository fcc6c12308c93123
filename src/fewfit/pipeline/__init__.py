"""The study on disk: stages, projects, sweeps and tracking."""
