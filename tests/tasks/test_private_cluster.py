"""The cluster of slurm/dask.sbatch serves its owner alone. A script stands in for srun."""

import asyncio
import http.client
import json
import os
import shutil
import signal
import ssl
import stat
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest
from distributed import Security
from distributed.core import rpc
from shell import ROOT, Shell
from simulate import save, study

JOB = "evaluate --repeats 1 --folds 3 --permutations 20 --size 3"
NETWORK = "127.0.0.2"  # on loopback too, but told apart from what is bound to 127.0.0.1


class Job:
    """A run of the script, whose command waits for its table on standard input."""

    def __init__(self, folder):
        self.sh = sh = Shell(folder)
        sh("mkdir bin tmp")
        save(study(30, 30), folder / "d.tsv")
        dask = shutil.which("dask", path=sh.env["PATH"])
        stand_ins = {
            "dask": f'exec "{dask}" "$@" --host {NETWORK}',
            "srun": 'while [[ $1 = -* ]]; do shift; done; exec "$@"',
        }
        for name, line in stand_ins.items():
            (folder / "bin" / name).write_text(f"#!/bin/bash\n{line}\n")
            (folder / "bin" / name).chmod(0o755)
        with open(folder / "job.log", "w") as log:
            self.process = subprocess.Popen(
                ["bash", ROOT / "slurm/dask.sbatch", *JOB.split(), "-o", "out.tsv"],
                cwd=folder,
                env=sh.env | {"SLURM_JOB_ID": "7", "PATH": f"{folder}/bin:{sh.env['PATH']}"},
                stdin=subprocess.PIPE,
                stderr=log,
                umask=0o002,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.stdin.close()
        self.process.wait()

    def started(self):
        log, deadline = self.sh.folder / "job.log", time.monotonic() + 120
        while "Registered to" not in log.read_text():
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        (self.file,) = self.sh.folder.glob("dask-7.*/scheduler.json")
        self.certificate, self.key = (self.file.with_suffix(end) for end in (".crt", ".key"))
        self.address = json.loads(self.file.read_text())["address"]
        return self

    def listening(self):
        return {
            socket.laddr
            for child in psutil.Process(self.process.pid).children(recursive=True)
            for socket in child.net_connections()
            if socket.status == psutil.CONN_LISTEN
        }


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    with Job(tmp_path_factory.mktemp("job")) as running:
        yield running.started()


@pytest.fixture
def other_credentials(sh):
    sh("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=dask-7 -keyout o.key -out o.crt")
    return sh.folder / "o.crt", sh.folder / "o.key"


def credentials(trusted, certificate, key):
    return Security(
        tls_ca_file=str(trusted), tls_client_cert=str(certificate), tls_client_key=str(key)
    )


def answers(address, arguments):
    async def ask():
        async with rpc(address, connection_args=arguments, timeout=2) as server:
            return await server.identity()

    try:
        return bool(asyncio.run(ask()))
    except OSError:
        return False


def test_the_credentials_are_for_the_user_alone(job):
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (job.file.parent, job.key)]
    assert modes == [0o700, 0o600]


def test_every_port_beyond_loopback_asks_for_the_credentials(job, other_credentials):
    exposed = [socket for socket in job.listening() if socket.ip != "127.0.0.1"]
    assert [socket.ip for socket in exposed] == [NETWORK] * 3  # scheduler, nanny and worker
    ours = credentials(job.certificate, job.certificate, job.key).get_connection_args("client")
    # These two trust the job's certificate, so that it is the server that must refuse.
    other = credentials(job.certificate, *other_credentials).get_connection_args("client")
    anonymous = {"ssl_context": ssl.create_default_context(cafile=job.certificate)}
    anonymous["ssl_context"].check_hostname = False
    anonymous["ssl_context"].verify_flags = ours["ssl_context"].verify_flags
    for host, port in exposed:
        assert not answers(f"tcp://{host}:{port}", {})
        assert not answers(f"tls://{host}:{port}", other)
        assert not answers(f"tls://{host}:{port}", anonymous)
        assert answers(f"tls://{host}:{port}", ours)


def test_the_ports_on_loopback_serve_no_page(job):
    local = [socket for socket in job.listening() if socket.ip == "127.0.0.1"]
    assert len(local) == 2  # scheduler and worker
    for host, port in local:
        for page in ("/health", "/metrics", "/json/identity.json", "/info/main/logs.html"):
            with closing(http.client.HTTPConnection(host, port, timeout=30)) as connection:
                connection.request("GET", page)
                assert connection.getresponse().status == 404


def test_a_command_without_the_credentials_is_told_so(job, sh, other_credentials):
    command = f"b2s {JOB} {job.sh.folder}/d.tsv --scheduler"
    sh.fails(f"{command} {job.address.replace('tls:', 'tcp:')}", "no Dask scheduler answers")
    sh.fails(f"{command} {job.address}", "TLS credentials")
    shutil.copy(job.file, sh.folder / "o.json")
    sh.fails(f"{command} o.json", "TLS credentials")


def test_the_owner_gets_the_serial_bytes_from_another_shell(job):
    serial = job.sh(f"b2s {JOB} d.tsv").out
    assert job.sh(f"b2s {JOB} d.tsv --scheduler {job.file}").out == serial
    tls = "DASK_DISTRIBUTED__COMM__TLS_"
    configured = f"{tls}_CA_FILE={job.certificate} {tls}_CLIENT__CERT={job.certificate} {tls}_CLIENT__KEY={job.key}"
    assert job.sh(f"{configured} b2s {JOB} d.tsv --scheduler {job.address}").out == serial


def test_a_job_has_its_own_key_and_leaves_only_its_result(job, tmp_path):
    with Job(tmp_path) as second:
        assert second.started().key.read_bytes() != job.key.read_bytes()
        second.process.communicate((tmp_path / "d.tsv").read_bytes(), timeout=120)
        assert second.process.returncode == 0 and not list(tmp_path.glob("dask-*"))
    assert "Receive client" in (tmp_path / "job.log").read_text()
    assert (tmp_path / "out.tsv").read_text() == second.sh(f"b2s {JOB} < d.tsv").out
    assert stat.S_IMODE((tmp_path / "out.tsv").stat().st_mode) == 0o664  # the user's own umask


def test_a_cancelled_job_removes_its_credentials(tmp_path):
    with Job(tmp_path) as cancelled:
        os.killpg(cancelled.started().process.pid, signal.SIGTERM)
        cancelled.process.wait(timeout=120)
        assert not list(tmp_path.glob("dask-*"))


@pytest.mark.parametrize("content", ["", "{}", "[]", '{"address": "tc', "\udcff"])
def test_a_scheduler_file_without_an_address(sh, data, content):
    (sh.folder / "s.json").write_text(content, errors="surrogateescape")
    sh.fails("b2s evaluate d.tsv --scheduler s.json", "s.json", "empty", "scheduler file")
