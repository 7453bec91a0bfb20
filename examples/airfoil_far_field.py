"""Read an airfoil's .dat file, and mesh the air round it out to a far field.

    python airfoil_far_field.py [SECTION.dat]

With no file, it writes and reads a NACA 0012.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import shapely

import cvtmesh as cm

FAR = 20  # Chords.


def write_naca(path: Path, thickness: float = 0.12) -> Path:
    """A symmetric four-digit section with a closed trailing edge, in Selig's layout."""
    turn = np.linspace(0, 2 * np.pi, 161)
    x = (1 + np.cos(turn)) / 2
    half = 5 * thickness * (0.2969 * x**0.5 + np.polyval([-0.1036, 0.2843, -0.3516, -0.126, 0], x))
    points = np.c_[x, np.where(turn < np.pi, half, -half)]
    np.savetxt(path, points, "%.7f", header=f"NACA 00{100 * thickness:02.0f}", comments="")
    return path


def main() -> None:
    path = Path(sys.argv[1]) if sys.argv[1:] else write_naca(Path("naca0012.dat"))
    section = cm.read_domain(path).geometry
    nose, _, tail, _ = section.bounds
    chord, height = tail - nose, section.centroid.y

    far_field = cm.Circle((nose + chord / 2, height), FAR * chord)
    air = cm.Domain(
        {"air": far_field - section}, boundaries={"airfoil": section, "far_field": far_field}
    )
    wake = shapely.LineString([(tail, height), (tail + 3 * chord, height)])
    mesh = cm.generate(air, size=2 * chord, refine={"airfoil": chord / 100, wake: chord / 25})
    print(mesh.quality())
    mesh.write("airfoil.msh")

    # The named wall runs clockwise round exactly the section.
    start, end = (mesh.points[mesh.boundaries["airfoil"]] @ (1, 1j)).T
    enclosed = -(start.conj() * end).imag.sum() / 2
    print(f"The section's area is {enclosed / chord**2:.5f} chords squared.")
    assert np.isclose(enclosed, section.area)
    if not sys.argv[1:]:
        assert np.isclose(enclosed, 0.68088 * 0.12, rtol=1e-3)  # The integral of the formula.

    figure, (whole, near) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for ax in (whole, near):
        ax.triplot(*mesh.points.T, mesh.triangles, color="#26323f", linewidth=0.35)
        ax.set_aspect("equal")
    near.set_xlim(nose - 0.2 * chord, tail + 0.3 * chord)
    near.set_ylim(height - 0.5 * chord, height + 0.5 * chord)
    figure.savefig("airfoil_far_field.png", dpi=90)


if __name__ == "__main__":
    main()
