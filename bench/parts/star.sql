-- Reports on a star schema.
\ir ../star_schema.sql

CALL star.compare_reports('With hand-written prefilters, times faster', '>= 2.2', '>= 1.4', 'prefiltered');
SELECT bf_prefilter_joins(false) \gset
CALL star.compare_reports('With automatic prefiltering, times faster', '>= 3', NULL, 'automatic(plain)');
SET max_parallel_workers_per_gather = 1;
CALL star.compare_reports('The same with a parallel worker', '>= 2.5', NULL, 'automatic(plain)');
