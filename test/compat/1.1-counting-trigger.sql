-- The trigger that the manual of 1.1 gave for a counting table.  Programs that use it must keep working.
CREATE TABLE members (name text PRIMARY KEY);
SELECT bf_table_create_counting('member_names', 1e6);

CREATE FUNCTION follow_name() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- OLD is NULL for an insert and NEW for a delete, and a NULL key does nothing.
    IF NEW.name IS DISTINCT FROM OLD.name THEN
        PERFORM public.bf_table_add('public.member_names', NEW.name);
        PERFORM public.bf_table_remove('public.member_names', OLD.name);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER follow AFTER INSERT OR UPDATE OR DELETE ON members
    FOR EACH ROW EXECUTE FUNCTION follow_name();
ALTER TABLE members ENABLE ALWAYS TRIGGER follow;

INSERT INTO members VALUES ('alice'), ('bob'), ('carol');
DELETE FROM members WHERE name = 'bob';
UPDATE members SET name = 'caroline' WHERE name = 'carol';
SELECT bf_table_contains_each('member_names', ARRAY['alice', 'bob', 'carol', 'caroline']);  -- {t,f,f,t}
