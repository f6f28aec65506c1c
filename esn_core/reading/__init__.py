"""Users' files: tables of numbers, the series in them, and weight matrices."""
