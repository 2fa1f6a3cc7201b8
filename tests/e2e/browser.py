"""Drives headless Chromium over the page."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from program import TIMEOUT
from waiting import wait_for


def chromium_flags(profile):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update",
             f"--user-data-dir={profile}"]
    return flags + ["--no-sandbox"] * (os.geteuid() == 0)


def installed(program):
    path = shutil.which(program)
    assert path, f"{program} is not on the PATH: ./dev test installs it"
    return path


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = installed("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in chromium_flags(profile):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(installed("chromedriver")), options=options)
        self.driver.set_page_load_timeout(TIMEOUT)
        self.driver.set_script_timeout(TIMEOUT)
        self.run = self.driver.execute_script

    def emulate(self, width=1280, height=900, scheme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def wait_until_drawn(self):
        wait_for(lambda: not self.texts("main[aria-busy]"))

    def open(self, url):
        self.driver.get(url)
        self.wait_until_drawn()

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.find(selector).click()
        self.wait_until_drawn()

    def follow(self, link_text):
        self.driver.find_element(By.PARTIAL_LINK_TEXT, link_text).click()
        self.wait_until_drawn()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()
        self.wait_until_drawn()

    def texts(self, selector):
        """Read in one step, so that a refresh cannot come between two elements."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map((element) => element.textContent)", selector)

    def text(self, selector="main"):
        return "\n".join(self.texts(selector))

    def query(self):
        return self.run("return location.search")

    def complaints(self):
        """The console's errors and warnings since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("SEVERE", "WARNING")]
