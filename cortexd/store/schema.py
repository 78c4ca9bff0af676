"""The store's format. A released step is never edited: a change is a new step at the end."""

APPLICATION_ID = 0x43545844  # "CTXD"

MIGRATIONS = (
    """
    -- The truth. `key` is the event's identity; `gist`, `feed`, `source` and `moment` find the same
    -- turn when it comes by another route.
    create table journal (
        seq integer primary key autoincrement,
        key blob not null unique,
        type text not null,
        at integer not null,
        session text not null,
        role text not null,
        sender text not null,
        text text not null,
        context text not null,
        gist integer,
        feed text not null,
        source integer not null,
        moment integer not null
    ) strict;
    create index journal_by_session on journal (session);
    create index journal_by_gist on journal (gist, feed, moment, source) where gist is not null;

    -- Further identities of a journal entry: the routes by which it came again.
    create table echo (
        key blob primary key, seq integer not null, feed text not null, source integer not null
    ) strict, without rowid;
    create index echo_by_seq on echo (seq);
    create table feed (name text primary key) strict, without rowid;

    -- How often each line without an id has occurred in a source's current reading.
    create table source (id integer primary key, name text not null unique, reading text not null) strict;
    create table occurrence (
        source integer not null, digest blob not null, position integer not null, nth integer not null,
        primary key (source, digest, position)
    ) strict, without rowid;

    create table cursor (name text primary key, turn integer not null, state text not null, fed text not null) strict;

    -- Ids outlive the items that bear them, so that none is ever reused.
    create table anchor (
        seq integer not null, kind text not null, position integer not null, id text not null unique,
        primary key (seq, kind, position)
    ) strict, without rowid;
    create table counter (name text primary key, value integer not null) strict, without rowid;
    insert into counter values ('store', random() >> 12);

    -- Derived: `rebuild` empties these three.
    create table item (
        written integer primary key autoincrement,
        id text not null unique,
        kind text not null,
        status text not null,
        rank integer not null,
        created integer not null,
        updated integer not null,
        body text not null
    ) strict;
    create index item_by_kind on item (kind);
    create index item_by_update on item (kind, status, updated, rank);
    create index item_by_creation on item (kind, created);
    create table dialogue (session text primary key, body text not null) strict;
    create table overview (only integer primary key check (only = 1), body text not null) strict;
    """,
    """
    -- The model's backlog: see backlog.py.
    create table stretch (
        session text not null,
        start integer not null,
        done integer not null,
        stop integer not null,
        grown_at integer not null,
        failures integer not null,
        primary key (session, start)
    ) strict, without rowid;
    create index stretch_pending on stretch (session, start) where done < stop;
    """,
    """
    create index journal_by_time on journal (at) where type = 'message';
    create index journal_edits on journal (type) where type = 'edit';
    create index journal_losses on journal (session)
        where type in ('before_compaction', 'after_compaction', 'reset', 'session_end');
    create index item_by_audience on item (body ->> 'audience', kind) where body ->> 'audience' is not null;

    -- The search index: see index.py. The words come ready cut, with spaces between them.
    create virtual table message_words using fts5(
        words, tokenize = "ascii tokenchars '@.+#'''", detail = none, columnsize = 0
    );
    create virtual table item_words using fts5(
        words, tokenize = "ascii tokenchars '@.+#'''", detail = none, columnsize = 0
    );
    create virtual table message_words_counts using fts5vocab(message_words, row);
    create virtual table item_words_counts using fts5vocab(item_words, row);
    create table compound (word text primary key) strict, without rowid;
    create virtual table compound_grams using fts5(word, tokenize = trigram, columnsize = 0);

    -- Embeddings: see vectors.py.
    create table vector (
        number integer primary key autoincrement, key text not null unique, is_item integer not null,
        digest text not null, signs blob not null, body blob not null
    ) strict;

    -- The agent's notes as last seen, and the key of every line that they ever held.
    create table note_file (path text primary key, stamp text not null, lines text not null) strict;
    create table note_line (key text primary key) strict, without rowid;

    -- What `forget` leaves. None of it is text.
    create table erasure (
        seq integer not null, gist integer, moment integer not null, telling integer not null,
        at integer not null, spans text not null
    ) strict;
    create index erasure_by_gist on erasure (gist);
    create table tombstone (id text primary key, at integer not null) strict, without rowid;

    -- Where `rebuild` starts once messages have aged out: the three derived tables as they stood then.
    create table checkpoint_item (
        written integer primary key autoincrement, id text not null unique, kind text not null, status text not null,
        rank integer not null, created integer not null, updated integer not null, body text not null
    ) strict;
    create index checkpoint_item_by_kind on checkpoint_item (kind);
    create table checkpoint_dialogue (session text primary key, body text not null) strict;
    create table checkpoint_overview (only integer primary key check (only = 1), body text not null) strict;

    -- Recalls: see proofs.py.
    create table proof (number integer primary key autoincrement, session text not null, body text not null) strict;
    create table given (
        session text not null, id text not null, version text not null, proof integer not null,
        primary key (session, id)
    ) strict, without rowid;
    create index given_by_proof on given (proof);
    """,
    """
    create index item_by_promotion on item (body ->> 'promoted', created) where body ->> 'promoted' is not null;

    -- See note_index.py.
    create index journal_notes on journal (seq) where type = 'note';
    create virtual table note_words using fts5(
        words, tokenize = "ascii tokenchars '@.+#'''", detail = none, columnsize = 0
    );
    """,
    """
    -- See attempts.py.
    create table attempt (
        position integer unique, at integer not null, source text not null, pattern text not null,
        confidence text not null, action text not null, held text, released integer
    ) strict;
    create index attempt_by_time on attempt (at);

    create index journal_tools on journal (seq) where type = 'tool';

    -- The recall policy: see frames.py and policies.py.
    create table frame (
        number integer primary key, at integer not null, session text not null, position integer not null,
        body text not null, label text not null, labeller text not null
    ) strict;
    create index frame_pending on frame (number) where label = '';
    create table policy (
        number integer primary key autoincrement, stage text not null, parent text not null, digest text not null,
        trained_at integer not null, trained_on integer not null, changed_at integer not null,
        changed_on integer not null, report text not null
    ) strict;
    """,
    """
    create index journal_edits_at on journal (context ->> '$.data.seq') where type = 'edit';
    """
    + "".join(
        f"""
        -- See older.py.
        create table {prefix}older_term (
            kind text not null, term text not null, audience text not null, said integer not null, id text not null,
            primary key (kind, term, audience, said, id)
        ) strict, without rowid;
        create index {prefix}older_term_by_id on {prefix}older_term (id);
        insert or ignore into {prefix}older_term
        select kind, term.value, coalesce(body ->> 'audience', ''), body ->> '$.sources[#-1]', older.id
        from (
            select *, row_number() over (partition by kind order by written desc) as place
            from {prefix}item where kind in ('decision', 'rule', 'fact')
        ) as older, json_each(body, '$.terms') as term
        where place > 500 and status != 'retracted';
        """
        for prefix in ("", "checkpoint_")
    ),
)
