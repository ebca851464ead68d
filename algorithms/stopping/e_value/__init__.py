"""The stop that evaluates mixture martingales. docs/mathematics.md has the proofs."""
