-- Reports on a star schema.
\ir ../star_schema.sql

CALL star.compare_reports('With hand-written prefilters, times faster', '>= 2.2', '>= 1.4', 'prefiltered');
