"""One installation: its settings, its state and its Label Studio."""

from functools import cached_property

from labelsift.core.settings import Settings
from labelsift.store.database import Store
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.downloader import Downloader


class Installation:
    """Each part is opened on first use, so `status` needs no Label Studio."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.serving = False
        """This process is the server."""

    @cached_property
    def store(self) -> Store:
        return Store(self.settings.home)

    @cached_property
    def client(self) -> Client:
        return Client(self.settings.label_studio_url, self.settings.label_studio_api_key.get_secret_value())

    @cached_property
    def downloader(self) -> Downloader:
        settings = self.settings
        return Downloader(
            self.client if settings.label_studio_url and settings.label_studio_api_key else None,
            settings.cache / "media",
            limit=settings.media_cache_mb * 2**20,
            allowed_hosts=settings.allowed_hosts,
            local_root=settings.local_files_root,
            public_url=settings.label_studio_public_url,
        )
