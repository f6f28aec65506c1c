"""Data in, Plotly figures and small tables out: for pages, reports and notebooks alike.

Figures are plain dictionaries, which take microseconds to build where `go.Figure` takes tens of milliseconds.
"""
