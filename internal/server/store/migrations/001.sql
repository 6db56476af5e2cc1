-- Times are milliseconds since 1970. SERIAL_KEY and BLOB are rewritten for each database.
CREATE TABLE state (
	generation BIGINT NOT NULL,
	access_policy TEXT NOT NULL,
	fleet_policy TEXT NOT NULL,
	fleet_serial BIGINT NOT NULL,
	was_started BOOLEAN NOT NULL
);
INSERT INTO state VALUES (1, 'version: 1', '', 1, FALSE);

CREATE TABLE tokens (
	hash TEXT PRIMARY KEY,
	id TEXT NOT NULL UNIQUE,
	kind TEXT NOT NULL,
	person TEXT NOT NULL,
	role TEXT NOT NULL,
	task TEXT NOT NULL,
	skill TEXT NOT NULL,
	created BIGINT NOT NULL,
	expires BIGINT NOT NULL,
	provider TEXT NOT NULL,
	claims TEXT NOT NULL,
	parent TEXT NOT NULL,
	challenge TEXT NOT NULL,
	uses BIGINT NOT NULL,
	revoked BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE secrets (
	name TEXT PRIMARY KEY,
	version BIGINT NOT NULL,
	changed BIGINT NOT NULL,
	changed_by TEXT NOT NULL,
	wrapped_key TEXT NOT NULL,
	sealed TEXT NOT NULL
);

CREATE TABLE records (
	id SERIAL_KEY,
	source TEXT NOT NULL,
	number BIGINT NOT NULL,
	hash TEXT NOT NULL,
	time BIGINT NOT NULL,
	machine TEXT NOT NULL,
	person TEXT NOT NULL,
	event TEXT NOT NULL,
	decision TEXT NOT NULL,
	line TEXT NOT NULL
);
CREATE UNIQUE INDEX records_once ON records (source, number, hash);
CREATE INDEX records_by_time ON records (time);

-- The decisions of each day, up to the record whose id is in tallied.
CREATE TABLE tallies (
	day BIGINT NOT NULL,
	decision TEXT NOT NULL,
	count BIGINT NOT NULL,
	PRIMARY KEY (day, decision)
);
CREATE TABLE tallied (id BIGINT NOT NULL);
INSERT INTO tallied VALUES (0);

CREATE TABLE rates (
	name TEXT NOT NULL,
	minute BIGINT NOT NULL,
	taken BIGINT NOT NULL,
	PRIMARY KEY (name, minute)
);

CREATE TABLE approvals (
	id TEXT PRIMARY KEY,
	state TEXT NOT NULL,
	person TEXT NOT NULL,
	task TEXT NOT NULL,
	skill TEXT NOT NULL,
	target TEXT NOT NULL,
	input TEXT NOT NULL,
	created BIGINT NOT NULL,
	expires BIGINT NOT NULL,
	decided_by TEXT NOT NULL,
	fingerprint TEXT NOT NULL UNIQUE
);

CREATE TABLE tools (
	upstream TEXT NOT NULL,
	name TEXT NOT NULL,
	pinned TEXT NOT NULL,
	offered TEXT NOT NULL,
	PRIMARY KEY (upstream, name)
);

CREATE TABLE machines (
	id TEXT PRIMARY KEY,
	name TEXT NOT NULL,
	person TEXT NOT NULL,
	system TEXT NOT NULL,
	seen BIGINT NOT NULL,
	serial BIGINT NOT NULL,
	token TEXT NOT NULL,
	journal_number BIGINT NOT NULL DEFAULT 0,
	journal_hash TEXT NOT NULL DEFAULT '',
	journal_breaks BIGINT NOT NULL DEFAULT 0,
	inventory_hash TEXT NOT NULL DEFAULT ''
);

CREATE TABLE installed (
	machine TEXT NOT NULL,
	digest TEXT NOT NULL,
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	scope TEXT NOT NULL,
	path TEXT NOT NULL,
	verdict TEXT NOT NULL,
	approval TEXT NOT NULL
);
CREATE INDEX installed_by_machine ON installed (machine);
CREATE INDEX installed_by_digest ON installed (digest, machine);

CREATE TABLE uses (
	digest TEXT NOT NULL,
	machine TEXT NOT NULL,
	name TEXT NOT NULL,
	last BIGINT NOT NULL,
	PRIMARY KEY (digest, machine)
);

CREATE TABLE packages (
	digest TEXT PRIMARY KEY,
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	verdict TEXT NOT NULL,
	state TEXT NOT NULL,
	seen BIGINT NOT NULL,
	scanned_by TEXT NOT NULL,
	capabilities TEXT NOT NULL,
	findings TEXT NOT NULL
);
CREATE INDEX packages_by_name ON packages (name);

CREATE TABLE revocations (
	digest TEXT PRIMARY KEY,
	reason TEXT NOT NULL,
	person TEXT NOT NULL,
	time BIGINT NOT NULL
);

CREATE TABLE scans (
	id TEXT PRIMARY KEY,
	name TEXT NOT NULL,
	person TEXT NOT NULL,
	created BIGINT NOT NULL,
	state TEXT NOT NULL,
	result TEXT NOT NULL,
	archive BLOB
);
CREATE INDEX scans_by_state ON scans (state);
