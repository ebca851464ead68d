"""The search for an instance and a sampling rule on which a stopping rule errs too often."""
