
--
-- Filter tables
--

-- Not strict: NULL stands for the public hash.
CREATE FUNCTION bf_table_set_secret(tbl regclass, secret bytea)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_set_secret(regclass, bytea)
IS 'set the 16 bytes with which an empty filter table will hash its keys, or NULL for the public hash';

CREATE FUNCTION bf_table_follow_ddl()
RETURNS event_trigger AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bf_table_follow_ddl() IS 'the function of the event trigger bf_table_follow_ddl';

-- ALWAYS, so that it also runs under session_replication_role = replica.
CREATE EVENT TRIGGER bf_table_follow_ddl ON ddl_command_end
WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE') EXECUTE FUNCTION bf_table_follow_ddl();
ALTER EVENT TRIGGER bf_table_follow_ddl ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER bf_table_follow_ddl
IS 'adds the keys of rows that join a followed column without firing its triggers';
