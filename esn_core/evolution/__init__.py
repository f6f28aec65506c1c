"""The NSGA-II loop. It knows no experiment."""
