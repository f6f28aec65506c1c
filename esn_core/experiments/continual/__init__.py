"""Connection cost against catastrophic forgetting (Kawai et al.)."""
