"""NAFEMS LE1, an elliptic membrane under outward pressure, solved by CalculiX at order 2."""

import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import shapely

import cvtmesh as cm

REFERENCE = 92.7  # MPa: the stress along the inner edge at D.

# CalculiX solves plane stress on a layer of solids, so the layer is as thin as they are small.
JOB = """\
*INCLUDE, INPUT=le1_mesh.inp
*MATERIAL, NAME=steel
*ELASTIC
210000., 0.3
*SOLID SECTION, ELSET=plate, MATERIAL=steel
0.01
*BOUNDARY
AB, 1
CD, 2
*STEP
*STATIC
*DSLOAD
BC, P, -10.
*EL FILE, OUTPUT=2D
S
*END STEP
"""

if not shutil.which("ccx"):
    print("This example needs CalculiX's ccx.", file=sys.stderr)
    sys.exit(77)

inner, outer = cm.Ellipse((0, 0), (2, 1)), cm.Ellipse((0, 0), (3.25, 2.75))
quarter = cm.Domain(
    {"plate": (outer - inner) & cm.Rectangle((0, 0), (4, 4))},
    boundaries={
        "AB": shapely.LineString([(0, 1), (0, 2.75)]),
        "BC": outer,
        "CD": shapely.LineString([(2, 0), (3.25, 0)]),
    },
    points={"D": shapely.Point(2, 0)},
)
mesh = cm.generate(quarter, size=0.15, refine={"D": 0.01}, order=2)
mesh.write("le1_mesh.inp", plane="stress")
Path("le1.inp").write_text(JOB)
subprocess.run(["ccx", "le1"], check=True, capture_output=True)

# The results are in fixed columns: the node, and then the stresses, of which σyy is the second.
[node] = mesh.named_points["D"] + 1
rows = Path("le1.frd").read_text().partition("STRESS")[2].splitlines()
stress = next(float(row[25:37]) for row in rows if row.startswith(f" -1{node:10}"))
print(f"stress at D: {stress:.2f} MPa on {len(mesh.triangles)} triangles; NAFEMS has {REFERENCE}")
assert abs(stress / REFERENCE - 1) < 0.005

figure, ax = plt.subplots(figsize=(5.5, 4), layout="constrained")
mesh.plot(ax, "region")
figure.savefig("nafems_le1.png", dpi=90)
