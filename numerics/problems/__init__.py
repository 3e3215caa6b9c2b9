"""The quantities on offer. Each says where to look for its saddle point; the engine does the rest."""
