"""Parisi's equation, for an order-parameter function y(q) that need not be a staircase."""
