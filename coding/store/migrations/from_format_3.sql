ALTER TABLE audits ADD COLUMN design BLOB;
ALTER TABLE changes ADD COLUMN undone_after INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN undone_by_import INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN redoable INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN import_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN seen_before INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN by_names INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN import_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE groups ADD COLUMN import_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE questions ADD COLUMN former_names TEXT NOT NULL DEFAULT '[]';
ALTER TABLE responses ADD COLUMN respondent_id INTEGER NOT NULL DEFAULT 0 REFERENCES respondents;
ALTER TABLE responses ADD COLUMN import_id INTEGER NOT NULL DEFAULT 0;

CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    file TEXT NOT NULL,
    summary TEXT NOT NULL,
    time TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE weightings (
    group_id INTEGER NOT NULL REFERENCES groups,
    import_id INTEGER NOT NULL,
    weight TEXT NOT NULL,
    PRIMARY KEY (group_id, import_id)
) WITHOUT ROWID;
CREATE TABLE deletions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id INTEGER NOT NULL UNIQUE REFERENCES groups,
    from_group INTEGER REFERENCES groups,
    name TEXT NOT NULL,
    time TEXT NOT NULL
);
CREATE TABLE numberings (name TEXT PRIMARY KEY);
CREATE TABLE respondents (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    wave TEXT NOT NULL,
    numbering TEXT NOT NULL,
    variables TEXT NOT NULL,
    UNIQUE (label, wave, numbering)
);
CREATE TABLE layers (
    respondent_id INTEGER NOT NULL REFERENCES respondents,
    response_id INTEGER NOT NULL,
    import_id INTEGER NOT NULL,
    variables TEXT NOT NULL,
    PRIMARY KEY (respondent_id, response_id, import_id)
) WITHOUT ROWID;
CREATE TABLE exclusions (
    respondent_id INTEGER NOT NULL REFERENCES respondents,
    group_id INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (respondent_id, group_id)
) WITHOUT ROWID;
CREATE TABLE coders (name TEXT PRIMARY KEY);
CREATE TABLE quotations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    response_id INTEGER NOT NULL REFERENCES responses,
    code_id INTEGER NOT NULL REFERENCES codes,
    start INTEGER NOT NULL,
    passage TEXT NOT NULL,
    coder TEXT NOT NULL,
    time TEXT NOT NULL,
    UNIQUE (response_id, code_id, start, passage)
);
CREATE TABLE memos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    response_id INTEGER REFERENCES responses,
    code_id INTEGER REFERENCES codes,
    text TEXT NOT NULL,
    coder TEXT NOT NULL,
    time TEXT NOT NULL
);
CREATE TABLE language_model_runs (
    id INTEGER PRIMARY KEY,
    group_id INTEGER NOT NULL REFERENCES groups,
    model TEXT NOT NULL,
    url TEXT NOT NULL,
    destination TEXT NOT NULL,
    prompt TEXT NOT NULL,
    settings TEXT NOT NULL,
    codebook TEXT NOT NULL,
    asked INTEGER NOT NULL REFERENCES code_sets,
    time TEXT NOT NULL
);
CREATE TABLE replies (
    response_id INTEGER PRIMARY KEY REFERENCES responses,
    answer INTEGER NOT NULL,
    run_id INTEGER NOT NULL REFERENCES language_model_runs,
    codes INTEGER REFERENCES code_sets,
    reason TEXT NOT NULL,
    in_turn INTEGER NOT NULL
);
CREATE INDEX replies_by_answer ON replies (answer);
CREATE INDEX replies_of_trials ON replies (answer) WHERE NOT in_turn;
CREATE TABLE arrangements (variable TEXT PRIMARY KEY, levels TEXT NOT NULL, cuts TEXT NOT NULL);
CREATE TABLE table_sets (name TEXT PRIMARY KEY, settings TEXT NOT NULL);

INSERT INTO weightings (group_id, import_id, weight) SELECT id, 0, weight FROM groups WHERE weight != '';
INSERT OR IGNORE INTO coders (name)
    SELECT coder FROM (SELECT coder FROM decisions UNION SELECT coder FROM assignments UNION SELECT coder FROM shown)
    WHERE coder != '';

CREATE INDEX decisions_not_blind ON decisions (response_id) WHERE source IS NOT 'blind';
