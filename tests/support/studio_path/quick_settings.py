"""Label Studio's own Django settings, less what only costs time. The demo's test runs it as it is shipped."""

import gc
import os
from pathlib import Path

gc.set_threshold(100_000)
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"  # which reads itself as it loads

from label_studio.core.settings.label_studio import *  # noqa: E402, F403
from label_studio.core.settings.label_studio import BASE_DATA_DIR, DATABASES  # noqa: E402


class Guard:
    """On, as by default, unless a test has turned it off. Label Studio asks at each use."""

    def __bool__(self):
        return not Path(BASE_DATA_DIR, "guards-off").exists()


ML_BLOCK_LOCAL_IP = SSRF_PROTECTION_ENABLED = Guard()
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", "django.contrib.auth.hashers.PBKDF2PasswordHasher"]
DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA synchronous=OFF"
