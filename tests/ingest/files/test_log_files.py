"""Object storage: fsspec's file system in memory, and a real S3 server on loopback."""

import gzip
import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from llmtel.errors import LlmtelError, TransientError, UsageError
from tests.ingest.loading import numbered


@pytest.fixture
def memory(monkeypatch):
    system = MemoryFileSystem(skip_instance_cache=True)
    system.store, system.pseudo_dirs = {}, [""]
    monkeypatch.setattr(fsspec, "url_to_fs", lambda url, **_: (system, url.partition(":/")[2]))
    return system


def assert_reads_only_what_changed(loader, system, monkeypatch):
    hour = "/bucket/logs/y=2026/m=03/d=02/h=09/m=00/PT1H.json"
    system.pipe(hour, numbered(1).encode())
    system.pipe("/bucket/logs/old.jsonl.gz", gzip.compress(numbered(2).encode()))
    system.pipe("/bucket/logs-of-others/a.json", numbered(9).encode())
    assert loader.load_paths("s3://bucket/logs").warnings == ()
    assert sorted(loader.column("source_file")) == ["s3://bucket/logs/old.jsonl.gz", f"s3:/{hour}"]

    opened, open_object = [], type(system)._open

    def spy(self, path, *arguments, **options):
        opened.append(Path(path).name)
        return open_object(self, path, *arguments, **options)

    system.pipe(hour, numbered(1, 3).encode())
    monkeypatch.setattr(type(system), "_open", spy)
    for path in ("s3://bucket/logs/", "s3://bucket/logs/**/*.json*", Path("s3://bucket/logs/old.jsonl.gz")):
        loader.load_paths(path)
    assert (opened, loader.numbers()) == (["PT1H.json"], [1, 2, 3])
    with pytest.raises(UsageError, match="Nothing matches"):
        loader.load_paths("s3://bucket/none")


def test_unchanged_objects_are_not_downloaded_again(loader, memory, monkeypatch):
    assert_reads_only_what_changed(loader, memory, monkeypatch)


@pytest.mark.parametrize(
    ("fault", "kind"), [(ConnectionResetError, TransientError), (PermissionError, LlmtelError)]
)
def test_only_a_lost_connection_is_worth_retrying(loader, memory, monkeypatch, fault, kind):
    def fail(*_, **__):
        raise fault("GET /a.json?sig=secret")

    memory.pipe("/bucket/a.json", numbered(1).encode())
    monkeypatch.setattr(memory, "_open", fail)
    with pytest.raises(LlmtelError) as raised:
        loader.load_paths("s3://bucket")
    assert (raised.type, "secret" in str(raised.value), loader.store.last_load_id) == (kind, False, 0)


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("ftp://127.0.0.1/a.json", "cannot read ftp://"),
        ("az://logs/a.json?sv=1&sig=secret", "credentials out of 'az://logs/a.json'"),
        ("s3://id:secret@bucket/a.json", "credentials out of 's3://bucket/a.json'"),
    ],
)
def test_addresses_that_are_refused(loader, memory, url, advice):
    with pytest.raises(UsageError, match=advice):
        loader.load_paths(url)


def test_missing_driver_names_the_extra(loader, monkeypatch):
    def missing(*_, **__):
        raise ImportError

    monkeypatch.setattr(fsspec, "url_to_fs", missing)
    with pytest.raises(UsageError, match=r"pip install '\.\[azure\]'"):
        loader.load_paths("az://logs")


@pytest.fixture
def s3(tmp_path, monkeypatch):
    s3fs = pytest.importorskip("s3fs")
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS (weed) is not installed.")
    names = [f"{role}.port{kind}" for role in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    with ExitStack() as stack:
        ports = {
            name: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for name in names
        }
    credentials = [{"accessKey": "test", "secretKey": "test-secret"}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += [
        "-s3",
        "-s3.config=s3.json",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=8",
        "-volume.max=50",
    ]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with (
        (tmp_path / "weed.log").open("w") as log,
        subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + 180
            while not is_listening(ports["s3.port"]):
                assert server.poll() is None and time.monotonic() < deadline, (
                    tmp_path / "weed.log"
                ).read_text()
                time.sleep(0.5)
            system = s3fs.S3FileSystem(skip_instance_cache=True)
            system.mkdir("bucket")
            yield system
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_real_s3_server(loader, s3, monkeypatch):
    assert_reads_only_what_changed(loader, s3, monkeypatch)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(LlmtelError, match="was refused"):
        loader.load_paths("s3://bucket/logs")
