# SPDX-License-Identifier: GPL-2.0-only
"""The programs of the whole-machine benchmark, as they run in its guest."""

import mmap
import os
import socket
import subprocess
import time
import zlib
from pathlib import Path
from typing import Protocol

MIB = 1 << 20
UNIT = Path(__file__).with_name("unit.cpp")


class Program(Protocol):
    def job(self) -> float | None:
        """The same work on every machine. Returns the p99 of its requests in ms, if it has any."""

    def grow(self) -> None:
        """Takes some more memory, and keeps it."""


class Redis:
    """Is loaded with cached paragraphs and records, and then read at random by redis-benchmark."""

    LOADED_FILES = 22
    REQUESTS = 20_000
    SOCKET = "/run/redis.socket"

    def __init__(self, inputs: Path) -> None:
        self.files = iter(sorted(inputs.glob("redis-*")))
        # The package redis-server holds only a link to this program, and would start a service.
        self.server = subprocess.Popen(
            ["redis-server", "--port", "0", "--unixsocket", self.SOCKET, "--save", ""],
            executable="redis-check-rdb",
            stdout=subprocess.DEVNULL,
        )
        self.connection = socket.socket(socket.AF_UNIX)
        while self.connection.connect_ex(self.SOCKET):
            if self.server.poll() is not None:
                raise RuntimeError("Redis did not start")
            time.sleep(0.01)

    def client(self, program: str, *arguments: str) -> str:
        return subprocess.check_output([program, "-s", self.SOCKET, *arguments], text=True)

    def job(self) -> float | None:
        for _ in range(self.LOADED_FILES):
            self.grow()
        keys = self.client("redis-cli", "dbsize").strip()
        options = "--csv", "-t", "get", "-c", "4", "-n", str(self.REQUESTS), "-r", keys
        names, values = self.client("redis-benchmark", *options).replace('"', "").split()[-2:]
        if f"keyspace_hits:{self.REQUESTS}\n" not in self.client("redis-cli", "info", "stats"):
            raise RuntimeError("redis-benchmark did not find its keys")
        return float(values.split(",")[names.split(",").index("p99_latency_ms")])

    def grow(self) -> None:
        self.connection.sendall(b"CLIENT REPLY OFF\r\n")
        with next(self.files).open("rb") as commands:
            self.connection.sendfile(commands)
        self.connection.sendall(b"CLIENT REPLY ON\r\n")
        if self.connection.recv(5, socket.MSG_WAITALL) != b"+OK\r\n":
            raise RuntimeError("Redis has gone")


class Build:
    """Runs several compilers at once. It grows by compilers that wait for their last header."""

    JOBS = 3
    COMPILER = ("g++", "-pipe", "-S", "-o", "-")

    def __init__(self, inputs: Path) -> None:
        self.waiting: list[tuple[subprocess.Popen[bytes], int]] = []

    def job(self) -> float | None:
        command = [*self.COMPILER, str(UNIT)]
        jobs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(self.JOBS)]
        if any(job.wait() for job in jobs):
            raise RuntimeError("a compiler failed")
        return None

    def grow(self) -> None:
        gate = f"/run/gate-{len(self.waiting)}"
        os.mkfifo(gate)
        # With -include, GCC reads a header only when it has parsed the one before.
        command = [*self.COMPILER, "-xc++", "-include", str(UNIT), "-include", gate, "/dev/null"]
        compiler = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        self.waiting.append((compiler, os.open(gate, os.O_WRONLY)))


class Weights:
    """Loads a model's weights, and reads through all of them again, as each token does."""

    LOADED_MIB = 100
    PASSES = 2

    def __init__(self, inputs: Path) -> None:
        self.file = (inputs / "weights").open("rb", buffering=0)
        self.start = 8 + int.from_bytes(self.file.read(8), "little")
        self.whole_mib = (os.fstat(self.file.fileno()).st_size - self.start) // MIB
        self.pieces: list[tuple[mmap.mmap, int]] = []

    def job(self) -> float | None:
        for _ in range(self.LOADED_MIB):
            self.grow()
        times = []
        for piece, checksum in self.pieces * self.PASSES:
            began = time.perf_counter()
            if zlib.crc32(piece) != checksum:
                raise RuntimeError("weights came back wrong")
            times.append(time.perf_counter() - began)
        return sorted(times)[len(times) * 99 // 100] * 1000

    def grow(self) -> None:
        piece = mmap.mmap(-1, MIB, flags=mmap.MAP_PRIVATE)
        self.file.seek(self.start + len(self.pieces) % self.whole_mib * MIB)
        if self.file.readinto(piece) != MIB:
            raise RuntimeError("the weights were cut short")
        self.pieces.append((piece, zlib.crc32(piece)))
