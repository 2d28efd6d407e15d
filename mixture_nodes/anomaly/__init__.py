"""Anomalies: what normal runs look like, and the monitor that compares against them."""
