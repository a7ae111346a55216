"""A large product's daily tables, made by filling a small warehouse's with random numbers.

Every feature is busy every day on two of eight models, and so are six deployments and three regions.
Random numbers compress worse than real ones.
"""

import shutil

import duckdb

from llmtel.workspace import Workspace


def inflate(small: Workspace, folder, days, features):
    workspace = Workspace.locate(folder)
    shutil.copyfile(small.warehouse_file, workspace.warehouse_file)
    with duckdb.connect(workspace.warehouse_file, config={"threads": 1}) as connection:
        connection.execute(f"""
            select setseed(0.5);
            update metrics set is_available = true where not contains(metric, '.');
            update internal.int_log_span set first_day = last_day - {days - 1};
            create temp table cells as
            select last_day - day::int as day, 'feature-' || f as feature, 'model-' || (f + m) % 8 as model
            from internal.int_log_span, range({days}) as d(day), range({features}) as f(f), range(2) as m(m);

            delete from metrics_daily;
            insert into metrics_daily by name
            select day, dimension, segment, metric, true as is_complete,
                round(random() * 1000) as numerator, round(1000 + random() * 5000) as denominator,
                round(random() * 5000, if(is_additive and unit <> 'USD', 0, 9)) as value
            from metrics, (
                select day, 'all' as dimension, 'all' as segment from cells
                union select day, 'feature', feature from cells
                union select day, 'model', model from cells
                union select day, 'deployment', 'deployment-' || n from cells, range(6) as places(n)
                union select day, 'region', 'region-' || n from cells, range(3) as places(n)
            )
            where dimension = 'all' or source_table = 'calls'
                or (dimension <> 'model' and source_table in ('interactions', 'conversations'));
        """)
        extras = {
            "rate_limits_hourly": "range(24) as hours(hour)",
            "content_filter_daily": "(values ('prompt', 'hate'), ('response', 'sexual')) v(side, category)",
        }
        for table in ("usage_daily", "rate_limits_daily", "latency_daily", *extras):
            random = [
                f"{_random(name, table)} as {name}"
                for name, kind in zip(
                    connection.table(table).columns, connection.table(table).types, strict=True
                )
                if str(kind) in ("BIGINT", "DOUBLE") and name != "hour"
            ]
            rows = ", ".join(filter(None, ("cells", extras.get(table))))
            connection.execute(
                f"delete from {table}; insert into {table} by name select *, {', '.join(random)} from {rows}"
            )
    return workspace


def _random(name, table):
    """The same in each table that has the column, as it would be."""
    hour = "hour, " if table.endswith("hourly") else ""
    share = f"hash(day, feature, model, {hour}'{name}') / 2 ** 64"
    if name.endswith(("_coverage", "availability")):
        return f"1 - {share} * 0.02"
    if name.endswith(("_rate", "rate_429")):
        return f"{share} * 0.02"
    if name.startswith("shadow"):
        return f"if(feature < 'feature-2', {share} * 500, 0)"
    if name.endswith("_usd") or "_p" in name.replace("_peak", ""):
        return f"{share} * 5000"
    most = 2_000_000 if name.endswith("tokens") else 2000 if "calls" in name else 20
    return f"round({share} * {most})"
