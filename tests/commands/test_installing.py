"""What a new installation needs: its version, and a private certificate authority."""

import os
import shutil
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from triagebot.cli.app import app


def test_the_version_is_printed():
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"triagebot {version('triagebot')}\n")


class NotFound(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_error(404)

    do_HEAD = do_GET


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_one_variable_names_the_authority_for_the_tracker_and_the_encoder(tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=test"
    address = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *address], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with HTTPServer(("127.0.0.1", 0), NotFound) as server:
        server.socket, server.asked = tls.wrap_socket(server.socket, server_side=True), []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, config = f"https://127.0.0.1:{server.server_port}", tmp_path / "bot.toml"
        config.write_text(f'tracker = {{ kind = "bugzilla", url = "{url}" }}')
        env = {"PATH": os.environ["PATH"], "SSL_CERT_FILE": str(tmp_path / "ca.pem")}
        env |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hub")}
        command = [sys.executable, "-m", "triagebot", "--config", config, "doctor"]
        subprocess.run(command, env=env, check=False, capture_output=True)
        server.shutdown()
    assert "/rest/version" in server.asked
    assert any("MiniLM" in path for path in server.asked)
