"""What sqlfluff needs to render the models as dbt would on a full build, with no dbt and no database.

sqlfluff hands this module's names to Jinja: the project's real macros, and stand-ins for dbt's own.
"""

from types import SimpleNamespace

import jinja2

from llmtel.catalog.macros import load_macros


class _Config:
    def __call__(self, **_: object) -> str:
        return ""

    def get(self, _: str) -> None:
        return None


_names = load_macros({})
_names |= {
    "config": _Config(),
    "load_relation": lambda _: None,
    "model": SimpleNamespace(name="this_model"),
    "ref": lambda name: name,
    "source": lambda schema, name: f"{schema}.{name}",
    "this": "this_model",
}
globals().update({name: it for name, it in _names.items() if name not in jinja2.defaults.DEFAULT_NAMESPACE})
