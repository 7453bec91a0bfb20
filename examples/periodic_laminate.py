"""The effective conductivity of a periodic cell of two materials, against a laminate's closed form.

The layers run diagonally, so the answer is wrong unless opposite sides are really tied together.
"""

import matplotlib.pyplot as plt
import numpy as np
import shapely
import skfem
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from skfem.helpers import dot

import cvtmesh as cm

CONDUCTIVITY = {"resin": 1.0, "metal": 10.0}
SHARE = 0.4  # Of metal.

square = shapely.box(0, 0, 1, 1)
layers = [shapely.LineString([(-2, k - 2), (2, k + 2)]) for k in (-1, 0, 1)]
metal = square & shapely.MultiLineString(layers).buffer(SHARE / 2 / np.sqrt(2))
cell = cm.Domain(
    {"resin": square - metal, "metal": metal},
    boundaries={
        "left": lambda xy: xy[:, 0] < 1e-9,
        "right": lambda xy: xy[:, 0] > 1 - 1e-9,
        "bottom": lambda xy: xy[:, 1] < 1e-9,
        "top": lambda xy: xy[:, 1] > 1 - 1e-9,
    },
    periodic=[("left", "right"), ("bottom", "top")],
)
mesh = cm.generate(cell, size=0.05)
mesh.write("laminate.msh")

# Matching nodes share one unknown; the four corners are tied through two pairs each.
count, pairs = len(mesh.points), np.concatenate(list(mesh.periodic.values()))
_, unknown = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (count, count)))
tie = coo_array((np.ones(count), (np.arange(count), unknown))).tocsr()

conductivity = np.empty((len(mesh.triangles), 1))
for name, triangles in mesh.regions.items():
    conductivity[triangles] = CONDUCTIVITY[name]
conduction = skfem.BilinearForm(lambda u, v, w: conductivity * dot(u.grad, v.grad))
stiffness = conduction.assemble(skfem.Basis(mesh.to_skfem(), skfem.ElementTriP1()))

# Under a mean gradient along each axis, the temperature is that coordinate plus a periodic part.
tied = (tie.T @ stiffness @ tie).tocsr()
loads = -tie.T @ stiffness @ mesh.points
periodic = [skfem.solve(*skfem.condense(tied, load, D=np.array([0]))) for load in loads.T]
temperatures = mesh.points + tie @ np.transpose(periodic)
effective = temperatures.T @ stiffness @ temperatures

shares, values = np.array([1 - SHARE, SHARE]), np.array(list(CONDUCTIVITY.values()))
along, across = shares @ values, 1 / (shares @ (1 / values))
exact = np.array([[along + across, along - across], [along - across, along + across]]) / 2
print(f"effective conductivity\n{effective}\nclosed form\n{exact}")
assert np.allclose(effective, exact, rtol=1e-9, atol=0)

figure, ax = plt.subplots(figsize=(5.5, 4), layout="constrained")
mesh.plot(ax, "region")
figure.savefig("periodic_laminate.png", dpi=90)
