"""Half-edge triangulations that stay Delaunay while they are edited."""
