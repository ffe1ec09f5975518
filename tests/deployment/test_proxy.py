import re
import shutil
import socket
import subprocess
from pathlib import Path

import requests

from tests.deployment.remote import Remote
from tests.installation import PASSWORD
from tests.lab import query, until

MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
CERTIFY = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
AROUND = """
daemon off; master_process off; pid pid; error_log stderr; events {}
http { access_log off; client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u;
       scgi_temp_path s; %s }
"""


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_manuals_nginx_gives_https_secure_cookies_true_addresses_and_large_uploads(installation, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, certificate = f"https://127.0.0.1:{port}", tmp_path / "fullchain.pem"
    subprocess.run([*CERTIFY.split(), "-keyout", "privkey.pem", "-out", certificate], cwd=tmp_path, check=True)
    installation.environment["LESIONWEB_URL"] = url
    with installation.serving(workers=0) as site:
        server = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
        server = server.replace("listen 443", f"listen 127.0.0.1:{port}").replace("http://127.0.0.1:8000", site.url)
        (tmp_path / "nginx.conf").write_text(AROUND % server.replace("/etc/ssl/lesionweb", str(tmp_path)))
        nginx = subprocess.Popen([shutil.which("nginx") or "/usr/sbin/nginx", "-p", tmp_path, "-c", "nginx.conf"])
        try:
            until(lambda: listens(port), seconds=30)
            http = requests.Session()
            http.trust_env, http.verify, http.headers["Origin"] = False, str(certificate), url

            def post(address, headers=None, **form):
                form["csrfmiddlewaretoken"] = re.search(r'data-csrf="(\w+)"', http.get(address).text)[1]
                return http.post(address, form, headers=headers)

            post(f"{url}/accounts/login/", {"X-Forwarded-For": "192.0.2.9"}, username="nobody", password="wrong")
            assert query(site, "SELECT ip_address FROM axes_accessattempt") == [("127.0.0.1",)]

            link = re.search(r"https://\S+", site.process.stdout.readline())[0]
            home = post(link, username="first", password1=PASSWORD, password2=PASSWORD)
            assert (home.url, "Strict-Transport-Security" in home.headers) == (f"{url}/", True)
            assert {cookie.name: cookie.secure for cookie in http.cookies} == {"csrftoken": True, "sessionid": True}
            assert f"{url}/accounts/welcome/" in post(f"{url}/people/", username="second").text

            http.headers["Authorization"] = f"Bearer {Remote(site).token}"
            dataset = http.post(f"{url}/api/datasets", json={"name": "Large"}).json()["id"]
            large = http.post(f"{url}/api/datasets/{dataset}/imports", files={"files": ("a.jpg", bytes(9 * 2**20))})
            assert large.status_code == 202
        finally:
            nginx.terminate()
            nginx.wait()
        assert requests.get(site.url, allow_redirects=False).headers["Location"].startswith("https://")
