"""Readers of other products' logs, one module each. The first that recognises a record reads it."""

from llmtel.ingest.vendors import api_management, azure_monitor, langfuse, litellm, otlp
from llmtel.ingest.vendors.vendor import Vendor

VENDORS: tuple[Vendor, ...] = (
    otlp.VENDOR,
    api_management.VENDOR,
    azure_monitor.VENDOR,
    litellm.VENDOR,
    langfuse.VENDOR,
)
