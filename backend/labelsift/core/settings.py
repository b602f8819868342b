"""Settings of one installation, from the environment and `.env`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from labelsift.core.errors import InputError

EncoderChoice = Literal["auto", "best", "small"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LABELSIFT_", env_file=".env", env_file_encoding="utf-8-sig", extra="ignore", env_ignore_empty=True
    )

    label_studio_url: str = Field("", validation_alias="LABEL_STUDIO_URL")
    label_studio_api_key: SecretStr = Field(SecretStr(""), validation_alias="LABEL_STUDIO_API_KEY")
    home: Path = Field(default_factory=lambda: Path.home() / ".labelsift")
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    encoder_choice: EncoderChoice = "auto"
    poll_seconds: float = Field(10, ge=0.5, le=50)
    public_url: str = ""
    label_studio_public_url: str = ""
    allowed_hosts: Annotated[list[str], NoDecode] = []
    local_files_root: Path | None = None
    media_cache_mb: int = Field(10_000, ge=1)
    patch_cache_mb: int = Field(6_000, ge=1)
    fast_import: bool = False
    cluster: str = ""
    cluster_ca: Path | None = None
    cluster_cert: Path | None = None
    cluster_key: Path | None = None
    admin_secret: SecretStr | None = None
    backend_secret: SecretStr | None = None

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("home", "local_files_root", "cluster_ca", "cluster_cert", "cluster_key")
    @classmethod
    def _absolute(cls, value: Path | None) -> Path | None:
        return value and value.expanduser().resolve()

    @property
    def link_url(self) -> str:
        """Label Studio's address as people's browsers know it."""
        return self.label_studio_public_url or self.label_studio_url

    @property
    def cache(self) -> Path:
        """What we keep below this folder can be deleted and is then rebuilt."""
        return self.home / "cache"


def load_settings() -> Settings:
    try:
        return Settings()
    except UnicodeDecodeError:
        raise InputError("The file .env is not in UTF-8. Save it so; PowerShell's > writes UTF-16.") from None
    except ValidationError as error:
        first = error.errors()[0]
        name = f"LABELSIFT_{first['loc'][0]}".upper()
        cause = "give auto, cpu, mps, cuda or cuda:N" if name == "LABELSIFT_DEVICE" else first["msg"]
        raise InputError(f"{name} is not valid: {cause}. Correct it in the environment or .env.") from None
