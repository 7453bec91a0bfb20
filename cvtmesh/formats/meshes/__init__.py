"""Mesh files, one module a format. meshio and the formats' modules load on first use."""

from cvtmesh.formats.meshes.catalogue import WRITABLE, check_writable

__all__ = ["WRITABLE", "check_writable"]
