"""From a domain, or from another mesh, to a good mesh."""
