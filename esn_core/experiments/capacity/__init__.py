"""Memory capacity, kernel rank, generalisation rank and size (Ito)."""
