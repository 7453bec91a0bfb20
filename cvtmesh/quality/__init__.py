"""Measures, reports and pictures of a mesh."""
