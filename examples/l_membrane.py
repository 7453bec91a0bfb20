"""The first eigenvalue of the L-shaped membrane, to 1e-5, on adapted meshes.

The re-entrant corner holds uniform meshes to an error of N^(-2/3) in N unknowns. With quadratic
elements on adapted meshes it falls as N^-2, as it would for a smooth mode.
"""

import matplotlib.pyplot as plt
import numpy as np
import skfem
from scipy.sparse.linalg import eigsh
from skfem.models.poisson import laplace, mass

import cvtmesh as cm

REFERENCE = 9.6397238440219


def first_mode(basis):
    free = basis.complement_dofs(basis.get_dofs())
    stiffness, inertia = (form.assemble(basis)[free][:, free] for form in (laplace, mass))
    [eigenvalue], vectors = eigsh(stiffness, k=1, M=inertia, sigma=0, v0=np.ones(len(free)))
    mode = basis.zeros()
    mode[free] = vectors[:, 0]
    return eigenvalue, mode


def errors_of(basis, mode):
    """Zienkiewicz and Zhu's estimate: each triangle's distance from a continuous gradient."""
    squares = 0
    for slope in basis.interpolate(mode).grad:
        gap = basis.interpolate(basis.project(slope)) - slope
        squares += (gap**2 * basis.dx).sum(axis=1)
    return np.sqrt(squares)


membrane = cm.Rectangle((-1, -1), (1, 1)) - cm.Rectangle((0, -1), (1, 0))
mesh = cm.generate(membrane, size=0.25)
unknowns, errors = [], []
for _ in range(10):
    basis = skfem.Basis(mesh.to_skfem(), skfem.ElementTriP2())
    eigenvalue, mode = first_mode(basis)
    unknowns.append(basis.N)
    errors.append(abs(eigenvalue - REFERENCE))
    print(f"{basis.N:6} unknowns: {eigenvalue:.8f}, off by {errors[-1]:.1e}")
    if errors[-1] < 1e-5:
        break
    mesh = cm.adapt(mesh, errors_of(basis, mode), degree=2)

rate = -np.polyfit(np.log(unknowns[-4:]), np.log(errors[-4:]), 1)[0]
print(f"the error falls as N^-{rate:.2f}")
mesh.write("l_membrane.vtu", point_data={"mode": mode[basis.nodal_dofs[0]]})
assert errors[-1] < 1e-5
assert rate > 1.9

figure, (ax, curve) = plt.subplots(1, 2, figsize=(8, 3.6), layout="constrained")
mesh.plot(ax, abs(mode[basis.nodal_dofs[0]])[mesh.triangles].mean(axis=1), legend=False)
curve.loglog(unknowns, errors, "o-")
curve.set(xlabel="unknowns", ylabel="error in the eigenvalue")
figure.savefig("l_membrane.png", dpi=90)
