"""Mesh many generated jobs, and check each result. Too long for CI.

python tests/soak.py combined 10000     features in combination: valid, or rightly refused
python tests/soak.py plain 500          polygons: also the angles that the docs promise
"""

import argparse
import faulthandler
import sys
import warnings
from collections import Counter

import jobs
import numpy as np
import oracles

import cvtmesh as cm

PATIENCE = 60  # Seconds for one job, after which the soak stops and shows where it hung.


def check(job, mesh):
    """Raises AssertionError unless the mesh is a valid answer to the job."""
    domain, tolerance = mesh.domain, job.options.get("tolerance")
    if tolerance:
        oracles.assert_conforming(mesh)
        oracles.assert_within(mesh, domain, tolerance)
    else:
        oracles.assert_valid(mesh, domain)
    oracles.assert_periodic(mesh)
    assert mesh.order == 1 or oracles.jacobians_of(mesh).min() > 0, "a folded triangle"
    for name, count in job.options.get("divisions", {}).items():
        assert len(mesh.boundaries[name]) == count, "a wrong count of edges"


def blemishes(job, mesh):
    """The ways in which a valid mesh falls short."""
    angles, corner = oracles.angles_of(mesh), oracles.beside_sharp_corners(mesh)
    clear = angles[np.isinf(corner)]
    slivers = (angles.min(1) < np.minimum(20, corner / 2)) | (angles.max(1) > 140)
    plain = not callable(job.size) and "divisions" not in job.options
    found = {
        "not converged": not mesh.convergence.converged,
        "an angle under 20°": clear.min(initial=60) < 20,
        "an angle outside 32–100°": clear.min(initial=60) < 32 or clear.max(initial=60) > 100,
        "a sliver at a corner": slivers[np.isfinite(corner)].any(),
        "an edge over 1.5 sizes": plain and oracles.lengths_of(mesh).max() > 1.5 * job.size,
    }
    return [name for name, present in found.items() if present]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("family", choices=["combined", "plain"])
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", cm.CvtmeshWarning)
    faulthandler.enable()
    counts = Counter()
    for seed in range(arguments.first, arguments.first + arguments.count):
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        print(seed, end="\r", file=sys.stderr)
        job = getattr(jobs, arguments.family)(seed)
        try:
            mesh = job.run()
            check(job, mesh)
            outcome, remarks = "valid", blemishes(job, mesh)
            counts.update(remarks)
        except cm.CvtmeshError as error:
            outcome, remarks = "refused", [str(error)]
        except Exception as error:
            outcome, remarks = "FAILED", [repr(error)]
        counts[outcome] += 1
        if remarks:
            print(f"{seed} {job.kind}: {outcome}: {'; '.join(remarks)}", flush=True)
    faulthandler.cancel_dump_traceback_later()
    print(*(f"{count:6} {name}" for name, count in counts.most_common()), sep="\n")
    return bool(counts["FAILED"])


if __name__ == "__main__":
    sys.exit(main())
