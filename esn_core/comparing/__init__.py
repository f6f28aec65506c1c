"""Studies, and comparisons of any runs: their statistics, the papers' claims, and reports."""
