"""The ledger: the only place where the formulas of arXiv:1912.02729 are typed in, as things to compare with."""
