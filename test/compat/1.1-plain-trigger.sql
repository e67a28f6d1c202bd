-- The trigger that the manual of 1.1 gave for a plain table.  Programs that use it must keep working.
CREATE TABLE accounts (name text PRIMARY KEY);
SELECT bf_table_create('taken_names', 1e6);

CREATE FUNCTION remember_name() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM public.bf_table_add('public.taken_names', NEW.name);
    RETURN NULL;
END $$;
CREATE TRIGGER remember AFTER INSERT OR UPDATE ON accounts
    FOR EACH ROW EXECUTE FUNCTION remember_name();
ALTER TABLE accounts ENABLE ALWAYS TRIGGER remember;

INSERT INTO accounts VALUES ('alice'), ('bob');
SELECT bf_table_contains_each('taken_names', ARRAY['alice', 'carol']);  -- {t,f}
