"""Headless Chromium, through chromedriver's own protocol. Screenshots go to build/release/screenshots."""

import base64
import http.client
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from control_plane import free_port, wait_until

SCREENSHOTS = Path(os.environ["USHER"]).parent / "screenshots"
QUIET = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"]


class Browser:
    def __enter__(self):
        self.port, self.profile, self.session = free_port(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True), ""
        self.driver = subprocess.Popen(["chromedriver", f"--port={self.port}"], stdout=subprocess.DEVNULL)
        try:
            wait_until("chromedriver serves", self.is_ready)
            flags = [*QUIET, f"--user-data-dir={self.profile.name}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
            wanted = {"acceptInsecureCerts": True, "goog:loggingPrefs": {"browser": "ALL"},
                      "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
            self.session = "/session/" + self.call("/session", capabilities={"alwaysMatch": wanted})["sessionId"]
            self.resize(1200)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.session:
            self.call("", "DELETE")
        self.driver.terminate()
        self.driver.wait()
        self.profile.cleanup()

    def is_ready(self):
        try:
            return self.call("/status", "GET")["ready"]
        except OSError:
            return False

    def call(self, path, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, self.session + path, json.dumps(body) if method == "POST" else None)
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise RuntimeError(value["message"])
        return value

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", cmd=command, params=parameters)

    def resize(self, width, height=600):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1,
                      mobile=False)

    def open(self, url, token=None):
        self.devtools("Network.enable")
        self.devtools("Network.setExtraHTTPHeaders", headers={"Authorization": f"Bearer {token}"} if token else {})
        self.call("/url", url=url)

    def evaluate(self, expression, *arguments):
        return self.call("/execute/sync", script=f"return {expression}", args=arguments)

    def texts(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())", selector)

    def rows(self, section):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map("
                             "row => [...row.cells].map(cell => cell.innerText.trim()))", f"#{section} tbody tr")

    def figures(self):
        return dict(zip(self.texts("dt"), self.texts("dd")))

    def click(self, text):
        (element,) = self.call("/element", using="link text", value=text).values()
        self.call(f"/element/{element}/click")

    def faults(self):
        """What the console complains of, what the page has loaded or could run, and whether it is too wide."""
        return [*(each["message"] for each in self.call("/se/log", type="browser")),
                *self.evaluate("performance.getEntriesByType('resource').map(each => each.name)"),
                *self.evaluate("[...document.querySelectorAll('script, img, iframe')].map(each => each.outerHTML)"),
                *(["too wide"] if self.evaluate("document.documentElement.scrollWidth > innerWidth") else [])]

    def screenshot(self, name):
        SCREENSHOTS.mkdir(exist_ok=True)
        size = self.devtools("Page.getLayoutMetrics")["cssContentSize"]
        image = self.devtools("Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1})
        (SCREENSHOTS / f"{name}.png").write_bytes(base64.b64decode(image["data"]))
