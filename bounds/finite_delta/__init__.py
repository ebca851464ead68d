"""Lower bounds on the expected stopping time that hold at a finite δ."""
