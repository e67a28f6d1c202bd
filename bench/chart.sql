-- Speed-up of a prefiltered join against the share of rows that match, drawn as SVG.
CREATE TEMP TABLE points (keys int, automatic bool, percent float8, speedup numeric);
SELECT bf_prefilter_joins(false) \gset
CREATE SCHEMA chart;
SET search_path = chart, public;

CREATE PROCEDURE make_tables(keys int, percent float8) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE chart.dim AS SELECT * FROM public.dim WHERE k <= 100 * keys;
    CREATE TABLE chart.fact AS
    SELECT (1 + k % keys) * 100 + (k / 1e6 >= percent)::int AS k, name, amount FROM public.fact;
END $$;

CREATE PROCEDURE measure(keys int, percent float8) LANGUAGE plpgsql AS $$
DECLARE
    prefiltered numeric;
    plain numeric;
BEGIN
    CALL race(replace(query('prefiltered join'), '1e6', keys::text), query('join'), prefiltered, plain);
    INSERT INTO points VALUES (keys, false, percent, plain / prefiltered);
    CALL race(automatic(query('join')), query('join'), prefiltered, plain);
    INSERT INTO points VALUES (keys, true, percent, plain / prefiltered);
END $$;

-- VACUUM cannot run in a procedure, so psql does the looping.
SELECT format('CALL make_tables(%s, %s)', keys, percent), 'VACUUM (FREEZE, ANALYZE) chart.dim, chart.fact',
       format('CALL measure(%s, %s)', keys, percent), 'DROP TABLE chart.dim, chart.fact'
FROM unnest(ARRAY[1000000, 10000]) keys, unnest(ARRAY[0.1, 1, 3, 10, 30, 60, 100]) percent \gexec

CREATE FUNCTION x(percent float8) RETURNS int RETURN 70 + 180 * log(percent * 10);
CREATE FUNCTION y(speedup numeric) RETURNS int RETURN 310 - 50 * speedup;

SELECT '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 -50 640 410" font-family="sans-serif"
     font-size="13" text-anchor="middle">
<title>Speed-up of a prefiltered join, by the share of rows that match</title>
<rect y="-50" width="640" height="410" fill="white"/>
<text x="340" y="352">Share of the 5 million rows that match</text>
<text transform="translate(18 150) rotate(-90)">Times faster than the plain join</text>';

SELECT format('<path d="M70 %1$s H610" stroke="%2$s"/><text x="44" y="%1$s" dy="4">%3$s</text>',
              y(n), CASE n WHEN 1 THEN 'black' ELSE '#ddd' END, n)
FROM generate_series(0, 7) n;
SELECT format('<text x="%s" y="328">%s%%</text>', x(percent), percent) FROM points GROUP BY percent ORDER BY percent;

SELECT format(E'<g fill="%1$s">\n<path d="M%2$s M330 %4$s h40" fill="none" stroke="%1$s" stroke-width="2"%6$s/>\n%3$s\n'
              '<text x="378" y="%4$s" dy="4" text-anchor="start">%5$s</text>\n</g>',
              color, string_agg(x(percent) || ',' || y(speedup), ' ' ORDER BY percent),
              string_agg(format('<circle cx="%s" cy="%s" r="3"><title>%s</title></circle>',
                                x(percent), y(speedup), round(speedup, 2)), E'\n' ORDER BY percent),
              legend + CASE WHEN automatic THEN 0 ELSE 18 END,
              format('%s, joined to %s rows', CASE WHEN automatic THEN 'automatic' ELSE 'by hand' END,
                     to_char(keys, 'FM9,999,999')),
              CASE WHEN NOT automatic THEN ' stroke-dasharray="5 4"' END)
FROM points JOIN (VALUES (1000000, '#1f5fa8', -28), (10000, '#c2570c', 8)) s (keys, color, legend) USING (keys)
GROUP BY keys, automatic, color, legend ORDER BY keys, automatic;

SELECT '</svg>';
