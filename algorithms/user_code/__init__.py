"""What users' rules, stops and thresholds share: their history, their answers and their binding."""
