
--
-- Joins
--

CREATE FUNCTION bf_stat_get_joins(OUT filters_built int8, OUT rows_tested int8, OUT rows_removed int8,
                                  OUT partitions_skipped int8, OUT pages_skipped int8, OUT stats_reset timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION bf_stat_get_joins() IS 'the row of bf_stat_joins';

CREATE VIEW bf_stat_joins AS SELECT * FROM bf_stat_get_joins();
COMMENT ON VIEW bf_stat_joins IS 'what prefiltering has done for the joins of the whole server';

CREATE FUNCTION bf_stat_reset_joins() RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION bf_stat_reset_joins() IS 'set the counters of bf_stat_joins to zero';

REVOKE ALL ON FUNCTION bf_stat_get_joins(), bf_stat_reset_joins() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION bf_stat_get_joins() TO pg_read_all_stats;
GRANT SELECT ON bf_stat_joins TO pg_read_all_stats;
