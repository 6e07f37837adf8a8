"""Two ways to build and run an image. Both give it the host's network."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import psutil

from tests.support.waiting import eventually


def _output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def _env_flags(env):
    return [f"--env={name}={value}" for name, value in env.items()]


class Docker:
    def build(self, image, folder, flags):
        subprocess.run(["docker", "build", f"--tag={image}", *flags, folder], check=True)

    @contextmanager
    def running(self, image, env):
        """Gives the server's first process, and a function that runs a command beside it."""
        container = _output("docker", "run", "--detach", "--network=host", *_env_flags(env), image)
        try:
            pid = int(_output("docker", "inspect", "--format={{.State.Pid}}", container))
            yield psutil.Process(pid), lambda *words: _output("docker", "exec", container, *words)
        finally:
            _output("docker", "stop", container)
            subprocess.run(["docker", "logs", container], check=False)
            _output("docker", "rm", "--volumes", container)


class Buildah:
    """Needs no daemon and no privilege beyond chroot, but shares the host's process ids."""

    _BUILDAH = ("buildah", "--storage-driver=vfs")

    def build(self, image, folder, flags):
        # Only Docker's format has a health check.
        build = [*self._BUILDAH, "bud", "--isolation=chroot", "--format=docker", f"--tag={image}"]
        subprocess.run([*build, *flags, folder], check=True)

    @contextmanager
    def running(self, image, env):
        container = _output(*self._BUILDAH, "from", "--pull-never", image)
        run = [*self._BUILDAH, "run", "--isolation=chroot", *_env_flags(env), container, "--"]
        # `buildah run` ignores the image's own command, so it is read out and given back.
        config = json.loads(_output(*self._BUILDAH, "inspect", container))["OCIv1"]["config"]
        command = config["Entrypoint"] + config["Cmd"]
        buildah = psutil.Popen([*run, *command], stdin=subprocess.DEVNULL)
        try:
            server, *_ = eventually(
                lambda: [p for p in buildah.children(True) if p.name() == "warmer"]
            )
            try:
                yield server, lambda *words: _output(*run, *words)
            finally:
                server.terminate()
                buildah.wait()
        finally:
            _output(*self._BUILDAH, "rm", container)


def available_engine():
    if (
        shutil.which("docker")
        and not subprocess.run(["docker", "info"], capture_output=True).returncode
    ):
        return Docker()
    if shutil.which("buildah"):
        return Buildah()
    raise SystemExit("this needs a running Docker engine, or buildah")
