"""The objects of a replica calculation, and the rules that rewrite them."""
