"""On a few thousand records, compiling and re-planning cost far more than they save."""

# With only its quick compiler on, Java keeps too small a cache of compiled code for a whole build.
_JAVA = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"

SMALL_DATA = f"""
[spark.properties]
"spark.sql.codegen.wholeStage" = false
"spark.sql.codegen.factoryMode" = "NO_CODEGEN"
"spark.sql.adaptive.enabled" = false
"spark.sql.shuffle.partitions" = 2
"spark.driver.extraJavaOptions" = "{_JAVA}"
"spark.executor.extraJavaOptions" = "{_JAVA}"
"""
