"""T* and the oracle weights as sympy formulas. Only `derivation` and `result` load without sympy."""
