"""The calculation of Appendix B, one module a stage. Each function returns its last step."""
