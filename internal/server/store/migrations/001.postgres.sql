-- Writers share a lock that a reader can wait out, to learn an id below which no record is still uncommitted.
CREATE FUNCTION announce_records() RETURNS trigger LANGUAGE plpgsql AS
'BEGIN PERFORM pg_advisory_xact_lock_shared(7301002); RETURN NULL; END';
CREATE TRIGGER announce_records BEFORE INSERT ON records FOR EACH STATEMENT EXECUTE FUNCTION announce_records();
