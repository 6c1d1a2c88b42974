"""Boots Debian's kernel in qemu, for what needs Yama, cgroup v2 or another CPU. See tests/guest."""
import json
import lzma
import re
import shutil
import subprocess

import pytest

from support.command import Result
from support.java.programs import compile_c
from support.paths import BINARY, PROJECT, TESTS

X86 = ["qemu-system-x86_64", "-cpu", "max"]
ARM = ["qemu-system-aarch64", "-M", "virt", "-cpu"]
ARM_BINARY = PROJECT / "build-static-aarch64/heapdump"
PATIENCE_SECONDS = 600
SECONDS_PER_ROUND = 60
# ext4 asks for its checksum by name, and so does not list it as a dependency.
MODULES = "virtio_pci", "9pnet_virtio", "9p", "virtio_blk", "crc32c_generic", "ext4"


def _modules(unpacked, names, loaded):
    """Adds each after those that it depends on. One that has no file is built in."""
    for name in names:
        for path in unpacked.rglob(re.sub("[-_]", "[-_]", name) + ".ko*"):
            data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
            needed = re.search(rb"\0depends=([^\0]*)", data)[1].decode()
            _modules(unpacked, filter(None, needed.split(",")), loaded).setdefault(path.name, data)
    return loaded


def _pack_initramfs(unpacked, directory, shares):
    root = directory / "initramfs"
    (root / "modules").mkdir(parents=True)
    root.chmod(0o755)
    shutil.copy(next(unpacked.glob("**/bin/busybox")), root)
    shutil.copy(TESTS / "guest/init", root)
    for order, data in enumerate(_modules(unpacked, MODULES, {}).values()):
        (root / f"modules/{order:02}.ko").write_bytes(data)
    (root / "shares").write_text("".join(f"{tag} {path}\n" for tag, path in shares.items()))
    subprocess.run(["sh", "-c", "find . | cpio -o -H newc -R 0:0 >../initramfs.cpio"], cwd=root,
                   check=True, capture_output=True)
    return directory / "initramfs.cpio"


def _make_exchange(directory, programs, binary=BINARY):
    exchange = directory / "exchange"
    shutil.copytree(programs.directory, exchange / "classes")
    shutil.copy(binary, exchange / "heapdump")
    shutil.copy(TESTS / "guest/recording", exchange)
    (exchange / "java").write_text(str(programs.jdk.home.resolve() / "bin/java"))
    return exchange


def _boot(machine, console_name, unpacked, read_only, exchange, patience=PATIENCE_SECONDS, cpus=2):
    """Runs the script `scenarios` of the exchange, and returns the directory of its results."""
    console, disk = exchange.with_name("console"), exchange.with_name("disk")
    subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", "-m", "0", disk, "2G"], check=True,
                   capture_output=True)
    shares = [f"path={path},mount_tag={tag},readonly=on" for tag, (path, _) in read_only.items()]
    shares.append(f"path={exchange},mount_tag=exchange")
    places = {tag: place for tag, (_, place) in read_only.items()} | {"exchange": "/exchange"}
    with open(console, "wb") as output:
        subprocess.run(
            [*machine, "-accel", "tcg", "-smp", str(cpus), "-m", "1536", "-nic", "none",
             "-nographic", "-no-reboot", "-kernel", next(unpacked.rglob("vmlinuz*")),
             "-initrd", _pack_initramfs(unpacked, exchange.parent, places),
             "-drive", f"file={disk},format=raw,if=virtio,cache=unsafe", "-append",
             f"console={console_name} quiet panic=-1 mitigations=off "
             "proc_mem.force_override=ptrace",
             *(word for share in shares
               for word in ("-virtfs", f"local,{share},security_model=none,multidevs=remap"))],
            stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT, timeout=patience)
    disk.unlink()
    assert (exchange / "results").exists(), console.read_text(errors="replace")
    return exchange / "results"


def _boot_x86(programs, exchange, release=None, patience=PATIENCE_SECONDS, cpus=2):
    """With this machine's own programs."""
    unpacked = PROJECT / "-".join(filter(None, ["build-guest", release]))
    if not shutil.which(X86[0]) or not unpacked.exists():
        pytest.skip(f"needs qemu and a kernel, which `scripts/fetch-guest {release or ''}` fetches")
    shared = {"usr": "/usr", "etc": "/etc", "jdk": programs.jdk.home.resolve()}
    return _boot(X86, "ttyS0", unpacked, {tag: (path, path) for tag, path in shared.items()},
                 exchange, patience, cpus)


def run_scenarios(programs, directory, spares):
    """Returns the directory of their results. `spares` has the MiB that each churn round leaves."""
    exchange = _make_exchange(directory, programs)
    shutil.copy(TESTS / "guest/scenarios", exchange)
    (exchange / "spares").write_text(" ".join(map(str, spares)))
    return _boot_x86(programs, exchange)


def run_pod(programs, directory, release, cpus, **settings):
    """The same for guest/pod.py, on the kernel of a Debian release."""
    exchange = _make_exchange(directory, programs)
    shutil.copy(TESTS / "guest/pod.py", exchange)
    shutil.copytree(TESTS / "support", exchange / "support")
    (exchange / "scenarios").write_text(
        "cp /exchange/heapdump / && HEAPDUMP=/heapdump TEST_PATIENCE=300 python3 /exchange/pod.py")
    (exchange / "settings").write_text(json.dumps(settings))
    return _boot_x86(programs, exchange, release,
                     PATIENCE_SECONDS + SECONDS_PER_ROUND * settings["rounds"], cpus)


def run_on_arm(programs, directory, unpacked, signs_addresses, collectors, **settings):
    """The same for guest/arm, in what scripts/fetch-arm has unpacked."""
    if not ARM_BINARY.exists():
        pytest.skip("needs the binary that `scripts/build-static aarch64` builds")
    exchange = _make_exchange(directory, programs, ARM_BINARY)
    shutil.copy(TESTS / "guest/arm", exchange / "scenarios")
    for tool in "confine", "jcmd", "kill_at":
        compile_c(f"{tool}.c", exchange / tool, "-static", compiler="aarch64-linux-gnu-gcc")
    (exchange / "settings").write_text("\n".join([
        *(f"{name}={value}" for name, value in settings.items()),
        *(f"collectors[{name}]='{' '.join(flags)}'" for name, flags in collectors.items())]))
    cpu = "max,pauth-impdef=on" if signs_addresses else "neoverse-n1"
    shared = {name: (unpacked / "root" / name, f"/{name}") for name in ("usr", "etc")}
    return _boot([*ARM, cpu], "ttyAMA0", unpacked / "boot", shared, exchange, 2 * PATIENCE_SECONDS)


def recorded(results, name):
    status, stdout, stderr = ((results / f"{name}.{part}").read_bytes()
                              for part in ("status", "stdout", "stderr"))
    return Result(int(status), stdout, stderr.decode())


def assert_answered(results, name, answer="ok"):
    assert (results / f"{name}.answer").read_text() == f"{answer}\n", name
