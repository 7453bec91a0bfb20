"""Domains, their curves and the sizes wanted on them."""
