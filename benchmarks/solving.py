"""What the triangles' shape buys a solver, beside Gmsh's and Triangle's meshes of equal count.

    python -m benchmarks.solving [--triangles N] [CASE ...]

Linear elements solve a Poisson problem whose answer is known, averaged over several directions
so that no lattice is favoured. None of the figures is a timing.
"""

import argparse
from typing import NamedTuple

import numpy as np
import skfem
from scipy.sparse import diags_array
from scipy.sparse.linalg import eigsh
from skfem.models.poisson import laplace, unit_load

import cvtmesh as cm
from benchmarks.cases import EVERYDAY, Case
from benchmarks.meshers import MESHERS, Meshed

COMPARED = ("cvtmesh", "gmsh", "triangle")
DIRECTIONS = np.linspace(0, np.pi, 5, endpoint=False) + 0.1


class Figures(NamedTuple):
    energy_error: float  # Relative, in the gradient.
    l2_error: float
    condition: float  # Of the stiffness matrix, with the outline held.
    time_step: float  # The longest stable one, for central differences at unit wave speed.


def with_count(mesher: str, case: Case, triangles: int) -> Meshed:
    """The mesh nearest to the count, found by scaling the size."""
    tried, scale = [], 1.0
    for _ in range(12):
        tried.append(MESHERS[mesher](case.scaled(scale)))
        ratio = len(tried[-1].triangles) / triangles
        if abs(ratio - 1) < 0.003:
            break
        scale *= np.sqrt(ratio)
    return min(tried, key=lambda meshed: abs(len(meshed.triangles) - triangles))


def poisson_errors(basis: skfem.Basis, stiffness, direction: float) -> tuple[float, float]:
    """For a plane wave with two periods across the domain."""
    number = 4 * np.pi / np.ptp(basis.mesh.p, axis=1).max()
    wave = number * np.array([np.cos(direction), np.sin(direction)])
    phase = np.tensordot(wave, np.asarray(basis.global_coordinates()), 1)
    exact, slope = np.sin(phase), wave[:, None, None] * np.cos(phase)
    load = skfem.LinearForm(lambda v, w: number**2 * exact * v).assemble(basis)
    given = np.sin(wave @ basis.mesh.p)
    found = basis.interpolate(
        skfem.solve(*skfem.condense(stiffness, load, x=given, D=basis.get_dofs()))
    )

    def norm(values: np.ndarray) -> float:
        return float(np.sqrt((values**2 * basis.dx).sum()))

    return norm(found.grad - slope) / norm(slope), norm(np.asarray(found) - exact) / norm(exact)


def figures(meshed: Meshed) -> Figures:
    mesh = cm.Mesh(meshed.points, meshed.triangles).to_skfem()
    basis = skfem.Basis(mesh, skfem.ElementTriP1(), intorder=4)
    stiffness = laplace.assemble(basis)
    errors = np.array([poisson_errors(basis, stiffness, angle) for angle in DIRECTIONS])

    def eigenvalue(matrix, **which) -> float:
        start = np.random.default_rng(0).random(matrix.shape[0])
        return float(eigsh(matrix, k=1, v0=start, tol=1e-5, **which)[0][0])

    free = basis.complement_dofs(basis.get_dofs())
    held = stiffness[free][:, free]
    condition = eigenvalue(held, which="LA") / eigenvalue(held, sigma=0)
    lumped = diags_array(unit_load.assemble(basis) ** -0.5)
    time_step = 2 / np.sqrt(eigenvalue(lumped @ stiffness @ lumped, which="LA"))
    return Figures(*np.sqrt((errors**2).mean(axis=0)), condition, time_step)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=list(EVERYDAY), help=", ".join(EVERYDAY))
    parser.add_argument("--triangles", type=int, default=10_000)
    options = parser.parse_args()
    print("| Case | Mesher | Triangles | Energy error | L² error | Condition | Time step |")
    print("|---|---|--:|--:|--:|--:|--:|")
    ratios: dict[str, list[np.ndarray]] = {peer: [] for peer in COMPARED[1:]}
    for name in options.cases:
        case = EVERYDAY[name].func(options.triangles)
        # An outline's detail sets a floor under each mesher's count, so all meet the highest.
        count = max(len(MESHERS[mesher](case).triangles) for mesher in COMPARED)
        meshes = {mesher: with_count(mesher, case, count) for mesher in COMPARED}
        results = {}
        for mesher, meshed in meshes.items():
            results[mesher] = figures(meshed)
            row = "{:.3e} | {:.3e} | {:.0f} | {:.3e}".format(*results[mesher])
            print(f"| {name} | {mesher} | {len(meshed.triangles)} | {row} |", flush=True)
        for peer in ratios:
            if abs(len(meshes[peer].triangles) / len(meshes["cvtmesh"].triangles) - 1) < 0.03:
                ratios[peer].append(np.divide(results["cvtmesh"], results[peer]))
    for peer, rows in ratios.items():  # Over the cases in which the peer could match the count.
        if rows:
            means = " | ".join(f"{mean:.2f}" for mean in np.exp(np.log(rows).mean(axis=0)))
            print(f"| geometric mean of {len(rows)} | cvtmesh ÷ {peer} | | {means} |")


if __name__ == "__main__":
    main()
