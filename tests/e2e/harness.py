"""What the end-to-end tests share: the tool, mpirun and NetCDF files."""

import fcntl
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

import netCDF4
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "tests" / "models"
SLURM_LOCAL = ROOT / "scripts" / "slurm-local"
YAOLAYOUT = (ROOT / os.environ.get("YAOLAYOUT", "build/yaolayout")).resolve()

# Open MPI as root, with more ranks than cores, and quick to start: half of a small run's time
# would go on probing devices and loading plugins that one machine does not use.
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_coll": "tuned,basic,libnbc,self",
    "OMPI_MCA_osc": "sm",
    "OMPI_MCA_shmem": "mmap",
    "OMPI_MCA_reachable": "weighted",
    "PMIX_MCA_gds": "hash",
    "HWLOC_PLUGINS_PATH": os.devnull,
    "HWLOC_COMPONENTS": "-linuxio,-x86",
    "OMP_WAIT_POLICY": "passive",
}

# For YAOLAYOUT_TUNING: makes the engine treat a small grid as it would a large one.
DEEP_AND_FINE = "5,30,30,1,1,1,1,1,1"


def run(*command, status=0, cwd=None, timeout=300, **settings):
    """Run a command, which must exit with `status` (None: any); `settings` join its environment."""
    words = [str(word) for word in command]
    # Runs that share a session folder remove it under each other.
    with tempfile.TemporaryDirectory(dir="/dev/shm", ignore_cleanup_errors=True) as sessions:
        environment = {**ENVIRONMENT, "OMPI_MCA_orte_tmpdir_base": sessions, **settings}
        done = subprocess.run(words, cwd=cwd, env=environment, timeout=timeout, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    assert status in (None, done.returncode), (
        f"`{' '.join(words)}` exited {done.returncode}\n{done.stdout[-1500:]}{done.stderr[-3000:]}")
    return done


def yaolayout(*arguments, **options):
    return run(YAOLAYOUT, *arguments, **options)


def build_once(*arguments, **settings):
    """The directory of `yaolayout build`, shared by all the tests of a session: leave it as it is.
    The files that `arguments` name must not change."""
    key = hashlib.sha256(repr((arguments, settings)).encode()).hexdigest()[:16]
    folder = Path(os.environ["SHARED_BUILDS"]) / key
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            yaolayout("build", *arguments, "-o", folder, **settings)
    return folder


def mpirun(ranks, *command, threads=1, **options):
    return run("mpirun", "-n", ranks, *command, OMP_NUM_THREADS=str(threads), **options)


def as_browsed(page):
    """The document that Chromium makes of a file, once any scripts have run. It reaches no host."""
    return run("chromium-headless-shell", "--no-sandbox", "--disable-gpu",
               "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom",
               page.as_uri()).stdout


def write_netcdf(path, values):
    with netCDF4.Dataset(path, "w") as file:
        for name, value in values.items():
            array = np.asarray(np.int32(value) if isinstance(value, int) else value)
            for axis, extent in enumerate(array.shape):
                file.createDimension(f"{name}_{axis}", extent)
            axes = [f"{name}_{axis}" for axis in range(array.ndim)]
            file.createVariable(name, array.dtype, axes)[...] = array
    return path


def read_netcdf(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        return {name: np.array(file[name][...]) for name in file.variables}


def files_in(folder):
    """The contents of every file below it, by path from there."""
    return {path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def errors_in(done):
    """The program's own messages, without those that mpirun adds."""
    return [line for line in done.stderr.splitlines() if "error: " in line]
