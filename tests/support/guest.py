"""Boots Debian's kernel in qemu, for what needs Yama or cgroup v2. See tests/guest."""
import lzma
import re
import shutil
import subprocess

import pytest

from .paths import BINARY, PROJECT, TESTS

UNPACKED = PROJECT / "build-guest"
QEMU = "qemu-system-x86_64"
PATIENCE_SECONDS = 600


def _modules(names, loaded):
    """Adds each after those that it depends on. One that has no file is built in."""
    for name in names:
        for path in UNPACKED.rglob(re.sub("[-_]", "[-_]", name) + ".ko*"):
            data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
            needed = re.search(rb"\0depends=([^\0]*)", data)[1].decode()
            _modules(filter(None, needed.split(",")), loaded).setdefault(path.name, data)
    return loaded


def _pack_initramfs(directory, shares):
    root = directory / "initramfs"
    (root / "modules").mkdir(parents=True)
    root.chmod(0o755)
    busybox = shutil.copy(next(UNPACKED.glob("**/bin/busybox")), root)
    shutil.copy(TESTS / "guest/init", root)
    for order, data in enumerate(_modules(["virtio_pci", "9pnet_virtio", "9p"], {}).values()):
        (root / f"modules/{order:02}.ko").write_bytes(data)
    (root / "shares").write_text("".join(f"{tag} {path}\n" for tag, path in shares.items()))
    subprocess.run(["sh", "-c", 'find . | "$0" cpio -o -H newc -R 0:0 >../initramfs.cpio', busybox],
                   cwd=root, check=True, capture_output=True)
    return directory / "initramfs.cpio"


def _fill_exchange(exchange, programs):
    shutil.copytree(programs.directory, exchange / "classes")
    shutil.copy(BINARY, exchange / "heapdump")
    shutil.copy(TESTS / "guest/scenarios", exchange)
    (exchange / "java").write_text(str(programs.jdk.home.resolve() / "bin/java"))


def run_scenarios(programs, directory, spares):
    """Returns the directory of their results. `spares` has the MiB that each churn round leaves."""
    if not shutil.which(QEMU) or not UNPACKED.exists():
        pytest.skip("needs qemu and Debian's kernel, which scripts/fetch-guest fetches")
    exchange = directory / "exchange"
    _fill_exchange(exchange, programs)
    (exchange / "spares").write_text(" ".join(map(str, spares)))
    read_only = {"usr": "/usr", "etc": "/etc", "jdk": programs.jdk.home.resolve()}
    shares = [f"path={path},mount_tag={tag},readonly=on" for tag, path in read_only.items()]
    shares.append(f"path={exchange},mount_tag=exchange")
    console = subprocess.run(
        [QEMU, "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "1536", "-nic", "none",
         "-nographic", "-no-reboot", "-kernel", next(UNPACKED.rglob("vmlinuz-*")),
         "-initrd", _pack_initramfs(directory, read_only | {"exchange": "/exchange"}),
         "-append", "console=ttyS0 quiet panic=-1 mitigations=off proc_mem.force_override=ptrace",
         *(word for share in shares
           for word in ("-virtfs", f"local,{share},security_model=none,multidevs=remap"))],
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        timeout=PATIENCE_SECONDS).stdout.decode(errors="replace")
    (directory / "console").write_text(console)
    assert (exchange / "results").exists(), console
    return exchange / "results"
