"""llmtel.toml, validated."""

from llmtel.settings.file import Settings, load_settings

__all__ = ["Settings", "load_settings"]
