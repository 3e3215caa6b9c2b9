"""Sections 2 to 4 and Appendix A: what can be said without replicas."""
