"""The calculation of Appendix B for any prior and loss, one module a stage."""
