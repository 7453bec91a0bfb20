"""`python -m cvtmesh` is the `cvtmesh` command."""

from cvtmesh.cli import main

raise SystemExit(main())
