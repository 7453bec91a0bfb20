"""Euclidean Voronoi cells, cut exactly to a polygonal domain."""
