"""Voronoi tessellations of a domain, an interval or weighted points, and Lloyd on them."""
