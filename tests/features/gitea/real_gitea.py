"""A real Gitea on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.harness import PATIENCE, ROOT, free_port, wait_until

_NOBODY = 65534
_SETTINGS = """RUN_MODE=prod
[server]
HTTP_ADDR=127.0.0.1
HTTP_PORT={port}
ROOT_URL=http://127.0.0.1:{port}/
DISABLE_SSH=true
OFFLINE_MODE=true
[database]
DB_TYPE=sqlite3
SQLITE_JOURNAL_MODE=WAL
[security]
INSTALL_LOCK=true
DISABLE_GIT_HOOKS=true
[api]
MAX_RESPONSE_ITEMS=40
[cron.update_checker]
ENABLED=false
"""


class RealGitea:
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        (folder / "custom/conf").mkdir(parents=True)
        (folder / "custom/conf/app.ini").write_text(_SETTINGS.format(port=port))
        # Gitea refuses to run as root, and another user may not be able to reach the checkout.
        self.program = shutil.copy(ROOT / ".tools/gitea/bin/gitea", folder)
        self.options = {"cwd": folder, "env": {"PATH": os.defpath, "HOME": folder, "GITEA_WORK_DIR": folder}}
        if os.geteuid() == 0:
            self.options |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, _NOBODY, _NOBODY)
        self.run("migrate")
        self.run(
            *("admin", "user", "create", "--username", "tester", "--email", "tester@example.invalid"),
            *("--password", secrets.token_hex(), "--must-change-password=false"),
        )
        self.token = self.new_token("write:repository,write:issue,write:user")
        headers = {"Authorization": f"token {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)

    def run(self, *arguments):
        done = subprocess.run(
            [self.program, *arguments], capture_output=True, text=True, check=False, **self.options
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def new_token(self, scopes):
        arguments = ["-u", "tester", "-t", secrets.token_hex(4), "--scopes", scopes, "--raw"]
        return self.run("admin", "user", "generate-access-token", *arguments).split()[-1]

    def api(self, method, path, **body):
        response = self.http.request(method, f"/api/v1/{path}", json=body or None)
        assert response.is_success, response.text
        return response.json()

    def is_up(self):
        with suppress(httpx.TransportError):
            return self.http.get("/api/healthz").is_success
        return False


@contextmanager
def running_gitea():
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        gitea = RealGitea(Path(folder))
        with subprocess.Popen([gitea.program, "web"], stdout=subprocess.DEVNULL, **gitea.options) as process:
            try:
                wait_until(gitea.is_up)
                yield gitea
            finally:
                gitea.http.close()
                process.kill()
