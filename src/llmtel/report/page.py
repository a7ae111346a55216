"""The shell of every HTML page: one file, with nothing to fetch."""

import base64
import contextlib
import hashlib
import zlib
from collections.abc import Sequence
from functools import cache
from importlib import metadata, resources
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup

from llmtel.durable import replacing
from llmtel.report.filters import FILTERS

_SHARED_SCRIPTS = ("format", "dom", "values", "plot")


def render_document(title: str, body_html: str) -> str:
    """A page of prose and tables, with no script. `body_html` must already be escaped."""
    return render("document.html", title=title, body=Markup(body_html))


def render(template: str, scripts: Sequence[str] = (), **context: object) -> str:
    """The page's security policy allows only `scripts` and no fetching, in case a log injects markup."""
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes) or "'none'"
    page = _templates().get_template(template)
    return page.render(
        policy=f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src {allowed}",
        style=Markup(_asset("page.css") + _asset("figures.css")),
        scripts=[Markup(script) for script in scripts],
        **context,
    )


def chart_scripts(names: Sequence[str], cache_dir: Path | None = None) -> list[str]:
    """Vega-Lite, and then the named scripts of ours."""
    ours = "\n".join(_asset(f"{name}.js") for name in (*_SHARED_SCRIPTS, *names))
    return [_vega(cache_dir), f'"use strict";\n{ours}']


def pack(data: object) -> str:
    """Data for a page's script. Compressed, a year of daily figures is small enough to mail."""
    # 31 asks for the gzip format. Z_FILTERED ignores short repeats, which among digits cost more than they save.
    packer = zlib.compressobj(level=6, wbits=31, strategy=zlib.Z_FILTERED)
    return base64.b64encode(packer.compress(msgspec.json.encode(data)) + packer.flush()).decode()


def _vega(cache_dir: Path | None) -> str:
    """Bundling takes seconds, so it is done once for each version of the library."""
    if cache_dir is None:
        return _bundle()
    path = cache_dir / f"vega-{metadata.version('vl-convert-python')}.js"
    with contextlib.suppress(OSError):
        return path.read_text(encoding="utf-8")
    # In a read-only workspace the bundle cannot be saved, so it is made again each time.
    with contextlib.suppress(OSError), replacing(path) as scratch:
        scratch.write_text(_bundle(), encoding="utf-8")
    return _bundle()


@cache
def _bundle() -> str:
    import vl_convert

    script = vl_convert.javascript_bundle(None).replace("</script", "<\\/script")  # type: ignore[arg-type]
    # The wrapping function keeps the bundle's thousands of short names from clashing with ours. Line ends
    # are normalised because a browser does so before it checks the script's hash against the policy.
    return '(() => {"use strict";\n' + script.replace("\r\n", "\n").replace("\r", "\n") + "\n})();"


def _asset(name: str) -> str:
    return (resources.files("llmtel.report") / "assets" / name).read_text(encoding="utf-8")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("llmtel.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    return environment
