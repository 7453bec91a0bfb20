"""Voronoi cells, their moments, and Lloyd's iteration."""
