-- The project's identity ('uid'), and notes that can be lost without harm, such as where each coder stopped.
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Each file that changed the project. The rows that it wrote carry its id as their `import_id`; other rows carry 0.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    file TEXT NOT NULL,
    summary TEXT NOT NULL, -- counts only, so that nothing here has to be purged
    time TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    about TEXT NOT NULL DEFAULT '',
    one_code INTEGER NOT NULL DEFAULT 0,
    weight TEXT NOT NULL DEFAULT '', -- the variable that holds the weights: the latest of the group's `weightings`
    active_model INTEGER REFERENCES models,
    import_id INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE weightings (
    group_id INTEGER NOT NULL REFERENCES groups,
    import_id INTEGER NOT NULL,
    weight TEXT NOT NULL,
    PRIMARY KEY (group_id, import_id)
) WITHOUT ROWID;

-- Deleted groups and questions. Each is hidden in a group with a random name, from where it can be recovered.
CREATE TABLE deletions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id INTEGER NOT NULL UNIQUE REFERENCES groups, -- the hidden group
    from_group INTEGER REFERENCES groups, -- where a question came from; NULL for a whole group
    name TEXT NOT NULL,
    time TEXT NOT NULL
);

CREATE TABLE questions (
    id INTEGER PRIMARY KEY,
    group_id INTEGER NOT NULL REFERENCES groups,
    name TEXT NOT NULL,
    wording TEXT NOT NULL,
    attributes TEXT NOT NULL, -- JSON list
    former_names TEXT NOT NULL DEFAULT '[]', -- JSON list, oldest first
    UNIQUE (group_id, name)
);

CREATE TABLE codes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id INTEGER NOT NULL REFERENCES groups,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,
    number TEXT NOT NULL,
    parent TEXT NOT NULL,
    examples TEXT NOT NULL, -- JSON list
    exclusive INTEGER NOT NULL,
    place INTEGER, -- the code whose place in the list this code took, if any
    active INTEGER NOT NULL DEFAULT 1 -- 0 once merged, split or retired
);

-- The codebook's history.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    group_id INTEGER NOT NULL REFERENCES groups,
    edit TEXT NOT NULL,
    summary TEXT NOT NULL,
    old TEXT NOT NULL, -- JSON lists of code ids
    new TEXT NOT NULL,
    coder TEXT NOT NULL,
    time TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    before TEXT NOT NULL, -- JSON: the edited codes and the one-code rule, as an undo or a redo would put them back
    undone_after INTEGER NOT NULL DEFAULT 0, -- the group's latest change at the time of the undo
    undone_by_import INTEGER NOT NULL DEFAULT 0, -- the import that brought a retired code back
    redoable INTEGER NOT NULL DEFAULT 0,
    import_id INTEGER NOT NULL DEFAULT 0
);

-- Each distinct set of codes is stored once. Most decisions judged the same set: the whole codebook.
CREATE TABLE code_sets (id INTEGER PRIMARY KEY, members TEXT NOT NULL UNIQUE); -- sorted JSON list of code ids

-- A distinct name for each file whose row numbers have served as ids. A name is never given to another file.
CREATE TABLE numberings (name TEXT PRIMARY KEY);

-- One person in one wave. All groups share them.
CREATE TABLE respondents (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL, -- the id as imported, or a row number
    wave TEXT NOT NULL,
    numbering TEXT NOT NULL, -- for a row number, the name in `numberings`; otherwise empty
    variables TEXT NOT NULL, -- JSON object, derived from `layers`
    UNIQUE (label, wave, numbering)
);

-- The variables that each import gave to a respondent, or to one response alone. A later import's values win.
CREATE TABLE layers (
    respondent_id INTEGER NOT NULL REFERENCES respondents,
    response_id INTEGER NOT NULL, -- 0 for values that all the respondent's responses share
    import_id INTEGER NOT NULL,
    variables TEXT NOT NULL, -- JSON object
    PRIMARY KEY (respondent_id, response_id, import_id)
) WITHOUT ROWID;

CREATE TABLE responses (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- import order; never used again, even after a purge or a restore
    group_id INTEGER NOT NULL REFERENCES groups,
    question_id INTEGER NOT NULL REFERENCES questions,
    respondent_id INTEGER NOT NULL REFERENCES respondents,
    respondent TEXT NOT NULL, -- the respondent's label and wave again, which with the question identify a response
    wave TEXT NOT NULL,
    import_id INTEGER NOT NULL,
    text TEXT NOT NULL,
    answer INTEGER NOT NULL, -- a hash that identical answers share
    kept TEXT NOT NULL, -- JSON object of the variables that are this response's own, derived from `layers`
    -- The remaining columns hold the standing. It is derived from decisions, in the transaction that adds one.
    status TEXT NOT NULL,
    codes INTEGER REFERENCES code_sets,
    judged INTEGER REFERENCES code_sets,
    source TEXT,
    coder TEXT NOT NULL DEFAULT '',
    unsure INTEGER NOT NULL DEFAULT 0,
    reason TEXT NOT NULL DEFAULT '',
    last_request TEXT NOT NULL DEFAULT '',
    last_decision INTEGER NOT NULL DEFAULT 0,
    UNIQUE (question_id, wave, respondent)
);
CREATE INDEX responses_by_status ON responses (group_id, status);
CREATE INDEX responses_by_answer ON responses (group_id, answer, status);
CREATE INDEX responses_by_respondent ON responses (respondent_id);

-- Each coder's name, as it was first spelt.
CREATE TABLE coders (name TEXT PRIMARY KEY);

-- The decision log. Rows are only appended, and only a purge or taking back an import deletes any.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    response_id INTEGER NOT NULL REFERENCES responses,
    action TEXT NOT NULL,
    codes INTEGER NOT NULL REFERENCES code_sets,
    judged INTEGER NOT NULL REFERENCES code_sets,
    coder TEXT NOT NULL,
    source TEXT,
    unsure INTEGER NOT NULL,
    reason TEXT NOT NULL,
    suggestion INTEGER REFERENCES code_sets,
    model_id INTEGER,
    request TEXT NOT NULL UNIQUE,
    after TEXT,
    undoes TEXT NOT NULL,
    batch TEXT NOT NULL,
    imported INTEGER NOT NULL,
    time TEXT NOT NULL,
    seen_before INTEGER NOT NULL DEFAULT 0,
    by_names INTEGER NOT NULL DEFAULT 0,
    import_id INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX decisions_by_response ON decisions (response_id);
CREATE INDEX decisions_not_blind ON decisions (response_id) WHERE source IS NOT 'blind';
CREATE INDEX decisions_by_coder ON decisions (coder) WHERE NOT imported AND batch IN ('', request);
CREATE INDEX decisions_by_batch ON decisions (batch) WHERE batch != '';

CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id INTEGER NOT NULL REFERENCES groups,
    folder TEXT NOT NULL, -- under models/
    codes TEXT NOT NULL, -- JSON list: for each of the model's codes, the id here or null
    loaded_from TEXT NOT NULL, -- a file's name; empty if trained here
    last_decision INTEGER NOT NULL,
    last_response INTEGER NOT NULL, -- the model cannot have read any later response
    about TEXT NOT NULL -- JSON, as in the folder's about.json
);

-- What the group's active model suggests for each response.
CREATE TABLE suggestions (
    response_id INTEGER PRIMARY KEY REFERENCES responses,
    codes INTEGER NOT NULL REFERENCES code_sets,
    confidence REAL NOT NULL,
    probabilities BLOB NOT NULL -- little-endian float32, calibrated, for each of the model's codes
);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    group_id INTEGER NOT NULL REFERENCES groups,
    task TEXT NOT NULL, -- JSON
    state TEXT NOT NULL,
    done REAL NOT NULL,
    message TEXT NOT NULL,
    pid INTEGER NOT NULL,
    pid_started REAL NOT NULL -- tells the worker from a later process with the same pid
);

-- Rounds of assignments: responses that were given to coders to code blind.
CREATE TABLE rounds (id INTEGER PRIMARY KEY, group_id INTEGER NOT NULL REFERENCES groups, time TEXT NOT NULL);
-- In a table without rowid the key's columns come first, or SQLite 3.40's integrity check sees NULLs that are not there.
CREATE TABLE assignments (
    coder TEXT NOT NULL,
    response_id INTEGER NOT NULL REFERENCES responses,
    round_id INTEGER NOT NULL REFERENCES rounds,
    PRIMARY KEY (coder, response_id)
) WITHOUT ROWID;

-- Who has had a response's suggestion, or other people's codes for it, on their screen.
CREATE TABLE shown (
    coder TEXT NOT NULL,
    response_id INTEGER NOT NULL REFERENCES responses,
    PRIMARY KEY (coder, response_id)
) WITHOUT ROWID;

-- The rounds of each group's audit.
CREATE TABLE audits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id INTEGER NOT NULL REFERENCES groups,
    model TEXT NOT NULL, -- described in words, since the model itself may be replaced
    seed INTEGER NOT NULL,
    by_respondent INTEGER NOT NULL,
    replaces INTEGER NOT NULL, -- 1 if this audit, once complete, takes the place of all earlier audits
    time TEXT NOT NULL,
    acceptance TEXT NOT NULL DEFAULT '', -- JSON: what was accepted unread on the strength of the rounds up to this one
    design BLOB -- an array of audits.DESIGN_ROW; NULL for an audit of format 3
);

-- A round's drawn responses, with their predictions at the draw. An audit of format 3 has its undrawn ones here too.
CREATE TABLE frames (
    audit_id INTEGER NOT NULL REFERENCES audits,
    response_id INTEGER NOT NULL REFERENCES responses,
    codes INTEGER NOT NULL REFERENCES code_sets,
    confidence REAL NOT NULL,
    band INTEGER NOT NULL,
    unit INTEGER NOT NULL, -- what is drawn: an answer, or a respondent
    sampled INTEGER NOT NULL,
    PRIMARY KEY (audit_id, response_id)
) WITHOUT ROWID;
CREATE INDEX frames_sampled ON frames (audit_id) WHERE sampled;

-- The question that a kept column asked, where its file gave one.
CREATE TABLE variables (name TEXT PRIMARY KEY, wording TEXT NOT NULL);

-- Respondents who are left out of results.
CREATE TABLE exclusions (
    respondent_id INTEGER NOT NULL REFERENCES respondents,
    group_id INTEGER NOT NULL, -- 0 for every group, present or future
    reason TEXT NOT NULL,
    PRIMARY KEY (respondent_id, group_id)
) WITHOUT ROWID;

-- When respondents were purged, and how many. It says nothing about who they were.
CREATE TABLE purges (time TEXT NOT NULL, respondents INTEGER NOT NULL);

-- Passages that illustrate a code. One is shown only while its response's text still has the passage at that place.
CREATE TABLE quotations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    response_id INTEGER NOT NULL REFERENCES responses,
    code_id INTEGER NOT NULL REFERENCES codes,
    start INTEGER NOT NULL, -- in Unicode code points, from 0
    passage TEXT NOT NULL,
    coder TEXT NOT NULL,
    time TEXT NOT NULL,
    UNIQUE (response_id, code_id, start, passage)
);

-- Notes, each on either a response or a code.
CREATE TABLE memos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    response_id INTEGER REFERENCES responses,
    code_id INTEGER REFERENCES codes,
    text TEXT NOT NULL,
    coder TEXT NOT NULL,
    time TEXT NOT NULL
);

-- How the user wants a variable's values shown in results. Both are JSON lists, and may be empty.
CREATE TABLE arrangements (variable TEXT PRIMARY KEY, levels TEXT NOT NULL, cuts TEXT NOT NULL);

-- Choices of tables that were saved to be run again.
CREATE TABLE table_sets (name TEXT PRIMARY KEY, settings TEXT NOT NULL); -- JSON

-- Each time that a language model was asked about responses. No key is ever stored.
CREATE TABLE language_model_runs (
    id INTEGER PRIMARY KEY,
    group_id INTEGER NOT NULL REFERENCES groups,
    model TEXT NOT NULL,
    url TEXT NOT NULL,
    destination TEXT NOT NULL, -- the other computer that texts went to, or ''
    prompt TEXT NOT NULL, -- without the codes' examples, which may quote respondents
    settings TEXT NOT NULL, -- JSON
    codebook TEXT NOT NULL, -- a fingerprint of what the prompt said of the codes
    asked INTEGER NOT NULL REFERENCES code_sets,
    time TEXT NOT NULL
);

-- Its latest reply about each distinct answer, kept with one response that gave the answer.
CREATE TABLE replies (
    response_id INTEGER PRIMARY KEY REFERENCES responses,
    answer INTEGER NOT NULL, -- the reply lapses if the response's text is replaced
    run_id INTEGER NOT NULL REFERENCES language_model_runs,
    codes INTEGER REFERENCES code_sets, -- NULL if no valid reply came
    reason TEXT NOT NULL, -- the model's reason, or the cause of the failure
    in_turn INTEGER NOT NULL -- 0 if the answer was picked for a trial, and the full run has yet to reach it
);
CREATE INDEX replies_by_answer ON replies (answer);
CREATE INDEX replies_of_trials ON replies (answer) WHERE NOT in_turn;
