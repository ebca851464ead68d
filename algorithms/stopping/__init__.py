"""Stopping rules, one per module. Each also selects the answer."""
