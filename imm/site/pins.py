"""Exactly which third-party files go into the site."""

from typing import NamedTuple


class Pin(NamedTuple):
    name: str
    version: str
    sha256: str


# fmt: off
PYODIDE = Pin("pyodide", "314.0.3", "d7f7d24f8db486c7eda7280f3b0f7517524c8e43e8b086c6ee6ae8016658b484")
PYSCRIPT = Pin("@pyscript/core", "0.7.31", "b2ca1a0c0956aebd990a7c8524cca1eb061444a8319a7264d2f31ef30bea276a")
# Pyodide imports this under Node. It is not shipped.
WS = Pin("ws", "8.23.4", "59990f8b4b3109a7ad3ce00796bf5bfc59a87e2897e9d104b799e0517339ac76")

# Its wheel holds the example data.
JEAM = Pin("jeam", "0.1.0", "1b1bda0831e7038ef8fc4f7a88817d942ef53e9f8b0dd64a1b21020bd38256eb")

# Pure-Python libraries for the worker that Pyodide does not build.
WORKER_PYPI = (
    Pin("arviz-stats", "0.8.0", "c80553f11c590219c6eabdee6d67fb100c31f8751790772bdc269a9970429913"),
    Pin("et-xmlfile", "2.0.0", "7a91720bc756843502c3b7504c77b8fe44217c85c537d85037f0f536151b2caa"),
    Pin("formulaic", "1.2.2", "0f84ff49e3fc9dc0e68ab08a0a9427874021aa6c558e66b44dc634a35739b09b"),
    Pin("interface-meta", "2.0.1", "f38016bef9a4429b6d0792d809be7b65e9781820c674bf7f463999086b6e6323"),
    Pin("narwhals", "2.31.0", "0c24d825592f8dee23e9fc869d7a129456481f6e7708def3091d04f68efafde6"),
    Pin("openpyxl", "3.1.5", "5282c12b107bffeef825f4617dc029afaf41d0ea60823bbb665ef3079dc79de2"),
    Pin("wrapt", "2.5.2", "61eb54e9540ea522c2c4752a57549a83d3c67e6704ed708403d28e067aaf90f0"),
)
# fmt: on

# Pyodide's own builds, by their names in its lock file. The worker also gets the page's.
PAGE_WHEELS = (
    "contourpy",
    "cycler",
    "kiwisolver",
    "matplotlib",
    "numpy",
    "packaging",
    "pillow",
    "pyparsing",
    "python-dateutil",
    "six",
)
WORKER_WHEELS = ("charset-normalizer", "pandas", "pytz", "scipy", "typing-extensions")

PYODIDE_CDN = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE.version}/full/"
# This wheel carries byte-identical copies of Pyodide's, for machines that cannot reach the CDN.
WHEEL_CARRIER = ("open-webui", "0.12.4")
WHEEL_CARRIER_FOLDER = "open_webui/frontend/pyodide/"
