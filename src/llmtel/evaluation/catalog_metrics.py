"""Estimates the catalogue's metrics with intervals, for disclosure, for gaps across a tag and for cards."""

import math
from dataclasses import dataclass

import duckdb

from llmtel.catalog import Catalog, load_catalog
from llmtel.errors import UsageError
from llmtel.evaluation.measures.estimate import Estimate
from llmtel.evaluation.measures.means import FEWEST_CLUSTERS, Ratio, ratio_estimate
from llmtel.evaluation.results import Measure, Result
from llmtel.evaluation.segments import MOST_SEGMENTS, VARIANTS, Scope, gaps, unless_too_small
from llmtel.settings import Settings
from llmtel.warehouse.published import quote

# A ratio's residuals need only these moments: of each user's sums, and of single rows where there is no user.
_RATIOS = f"""
    with users as (
        select
            segment, user_id, count(*) as n, sum(y) as y, sum(x) as x,
            [sum(y * y), sum(x * y), sum(x * x)] as row_moments,
            bool_and(x in (0, 1) and y in (0, x)) as is_rate,
            min(y) >= 0 as is_positive
        from ({{rows}}) where y is not null and x is not null and (x <> 0 or y <> 0)
        group by segment, user_id
    ),
    clusters as (
        select *, if(user_id is null, row_moments, [y * y, x * y, x * x]) as moments from users
    )
    select
        segment, sum(n), sum(y), sum(x), bool_and(is_rate), bool_and(is_positive),
        sum(if(user_id is null, n, 1)),
        [sum(moments[1]), sum(moments[2]), sum(moments[3])],
        [sum(row_moments[1]), sum(row_moments[2]), sum(row_moments[3])]
    from clusters
    where segment is not null
    group by segment having sum(x) > 0
    order by sum(n) desc, segment limit {MOST_SEGMENTS}
"""


@dataclass(frozen=True)
class CatalogMetrics:
    """Reads the catalogue's ratios, means and percentiles over one scope."""

    connection: duckdb.DuckDBPyConnection
    catalog: Catalog
    scope: Scope

    def measure(self, name: str, family: str) -> Measure:
        metric = self.catalog.find(name)
        return Measure(name, family, metric.description, metric.unit)

    def estimates(self, name: str, dimension: str = "all") -> dict[str, Estimate]:
        """By segment. Raises UsageError for a metric that cannot be split this way."""
        metric = self.catalog.find(name)
        if metric.kind not in ("ratio", "quantile") or metric.per or metric.is_distinct:
            raise UsageError(f"'{name}' grows with a group's size. Use a rate, a mean or a percentile.")
        table = self.catalog.tables[metric.table].relation
        columns = self.connection.sql(f"from {table}").columns
        conditions = [metric.rows, self.scope.where]
        if metric.split_by:
            conditions.append(f"{metric.split_by} = {quote(name.partition('.')[2])}")
        rows = f"""
            select
                {_segment(name, dimension, columns)} as segment,
                {"user_id" if "user_id" in columns else "null"} as user_id,
                {metric.numerator} as y,
                {metric.denominator or "1::double"} as x,
                coalesce({metric.known_if or "true"}, false) as is_known
            from {table} as declared
            where ({") and (".join(conditions)})
        """
        if metric.known_if:
            rows = f"from ({rows}) where segment in (select segment from ({rows}) where is_known)"
        if metric.quantile:
            return self._quantiles(rows, metric.quantile)
        return self._ratios(rows, is_share=metric.unit == "fraction")

    def _ratios(self, rows: str, is_share: bool = True) -> dict[str, Estimate]:
        estimates = {}
        for row in self.connection.execute(_RATIOS.replace("{rows}", rows)).fetchall():
            segment, n, y, x, is_rate, is_positive, clusters, moments, row_moments = row
            if clusters < FEWEST_CLUSTERS:
                clusters, moments = n, row_moments
            residuals = moments[0] - 2 * y / x * moments[1] + (y / x) ** 2 * moments[2]
            # Where the values never vary, the residuals are only rounding error, and count as 0.
            ratio = Ratio(y, x, clusters, residuals if residuals > 1e-12 * moments[0] else 0.0)
            low, high = 0 if is_positive else -math.inf, 1 if is_share and y <= x else math.inf
            estimates[segment] = ratio_estimate(ratio, n, is_rate, low, high)
        return estimates

    def _quantiles(self, rows: str, quantile: float) -> dict[str, Estimate]:
        """Woodruff's method: takes an interval for the share of values up to the quantile, and inverts it."""
        shares = self._ratios(f"""
            select segment, user_id, x,
                cast(y <= quantile_cont(y, {quantile}) over (partition by segment) as double) as y
            from ({rows})
        """)
        levels = {}
        for segment, share in shares.items():
            margin = ((share.ci_high or 0) - (share.ci_low or 0)) / 2
            has_room = margin < min(quantile, 1 - quantile)
            levels[segment] = [quantile, quantile - margin, quantile + margin] if has_room else [quantile]
        if not levels:
            return {}
        wanted = sorted({level for three in levels.values() for level in three})
        query = (
            f"select segment, quantile_cont(y, ?) from ({rows}) where list_contains(?, segment) group by 1"
        )
        estimates = {}
        for segment, values in self.connection.execute(query, [wanted, list(levels)]).fetchall():
            value, *interval = (values[wanted.index(level)] for level in levels[segment])
            estimates[segment] = Estimate(value, shares[segment].n, *interval)
        return estimates


def _segment(name: str, dimension: str, columns: list[str]) -> str:
    if not dimension.startswith("tags."):
        return {"all": "'all'", "variant": f"unnest({VARIANTS})"}.get(dimension, dimension)
    tag = f"tags[{quote(dimension.removeprefix('tags.'))}]"
    sources = [f"declared.{tag}"] if "tags" in columns else []
    # An event, or a call's score, is in the group of the interaction or call that it is about.
    if "call_id" in columns and not sources:
        sources.append(f"(select {tag} from main.calls where call_id = declared.call_id)")
    elif "interaction_id" in columns and ("event" in columns or not sources):
        sources.append(
            f"(select {tag} from main.interactions where interaction_id = declared.interaction_id)"
        )
    if not sources:
        raise UsageError(f"'{name}' is not counted per call, interaction or event, so it has no tags.")
    return f"coalesce({', '.join(sources)})"


def catalog_results(
    connection: duckdb.DuckDBPyConnection, settings: Settings, scope: Scope
) -> tuple[list[Result], list[str]]:
    """The results, and a warning for each of `disparities` that cannot be compared."""
    declared = CatalogMetrics(connection, load_catalog(settings), scope)
    results, warnings = [], []
    names = list(settings.evaluation.disparities)
    is_disclosing = (
        f"select 1 from main.interactions where {scope.where} and is_disclosed is not null limit 1"
    )
    if connection.execute(is_disclosing).fetchall():
        names.insert(0, "disclosure_rate")
        measure = declared.measure("disclosure_rate", "transparency")
        for dimension in ("all", "feature", "model", "variant"):
            found = declared.estimates("disclosure_rate", dimension)
            results += [Result(measure, dimension, *item) for item in found.items()]
    for name in dict.fromkeys(names):
        try:
            results += _across_tags(declared, name, settings)
        except UsageError as error:
            warnings.append(f"'evaluation.disparities': {error}")
    return results, warnings


def _across_tags(declared: CatalogMetrics, name: str, settings: Settings) -> list[Result]:
    evaluation = settings.evaluation
    if name in {score for _, score, *_ in evaluation.logged_scores()}:
        return []
    metric = declared.catalog.find(name)
    if metric.table == "response_scores" and metric.is_built_in:
        return []  # Scores are compared across every tag already.
    measure = declared.measure(name, "transparency" if name == "disclosure_rate" else "disparity")
    results = []
    for tag in evaluation.tags:
        found = declared.estimates(name, f"tags.{tag}")
        if found := {value: unless_too_small(estimate, evaluation) for value, estimate in found.items()}:
            results += [Result(measure, f"tags.{tag}", *item) for item in found.items()]
            results += gaps(measure, tag, found)
    return results
