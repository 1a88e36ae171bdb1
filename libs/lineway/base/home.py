"""Where `lineway up` keeps its data, and where client commands therefore look for it."""

from pathlib import Path

DEFAULT_DATA_DIR = Path(".lineway")
DEFAULT_URL = "http://127.0.0.1:8585"
ADMIN_TOKEN_FILE = "admin.token"
URL_FILE = "url"
