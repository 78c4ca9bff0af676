BEGIN TRANSACTION;
CREATE TABLE anchor (
        seq integer not null, kind text not null, position integer not null, id text not null unique,
        primary key (seq, kind, position)
    ) strict, without rowid;
INSERT INTO "anchor" VALUES(1,'thread',0,'t1');
INSERT INTO "anchor" VALUES(3,'decision',0,'d1');
INSERT INTO "anchor" VALUES(4,'decision',0,'d2');
INSERT INTO "anchor" VALUES(5,'wait',0,'w1');
INSERT INTO "anchor" VALUES(6,'rule',0,'r1');
INSERT INTO "anchor" VALUES(7,'commitment',0,'c1');
INSERT INTO "anchor" VALUES(8,'thread',0,'t2');
CREATE TABLE counter (name text primary key, value integer not null) strict, without rowid;
INSERT INTO "counter" VALUES('commitment',1);
INSERT INTO "counter" VALUES('decision',2);
INSERT INTO "counter" VALUES('rule',1);
INSERT INTO "counter" VALUES('store',383778622861529);
INSERT INTO "counter" VALUES('thread',2);
INSERT INTO "counter" VALUES('wait',1);
CREATE TABLE cursor (name text primary key, turn integer not null, state text not null, fed text not null) strict;
INSERT INTO "cursor" VALUES('replay:file-77f2265e4115',1,'{"session":"file-77f2265e4115","path":"/srv/chat.jsonl","named":true,"agent":"","keeper":"","inode":2146317,"size":1057,"modified":1798212070600200302,"reading":"e99a28614a4c","history_end":1057,"head_length":1024,"head":"77541caab464","witness":"d4c33c7e6823","recognised":8,"place":{"offset":1057,"line":9,"encoding":"utf-8","skip_to":""},"context":{"format":"event","session":"","cwd":"","last_stated_at":1772442420000,"position":8,"muted":{},"rooms":{},"calls":{},"unsure":false,"queue":[],"replay":"","started_at":null}}','{"":383778622861529}');
CREATE TABLE dialogue (session text primary key, body text not null) strict;
INSERT INTO "dialogue" VALUES('s1','{"recent":["t2","t1"],"left_behind":"","turns_on_it":1,"offers":[],"heard":["propose","propose:option","sentences>=2"],"heard_terms":["stream","page","queri","simpl"],"decided":false,"narrations":0,"moods":{},"last_role":"user","last_at":1772442420000,"before":[8,{"recent":["t1"],"left_behind":"","turns_on_it":6,"offers":[],"heard":["propose","propose:option","sentences>=2"],"heard_terms":["stream","page","queri","simpl"],"decided":false,"narrations":0,"moods":{},"last_role":"user","last_at":1772442360000,"before":null},[{"id":"t2","kind":"thread","text":"Datenbankmigration ist kaputt, kannst du das pr\u00fcfen","created":1772442420000,"updated":1772442420000,"who":"user","made_by":"de.stoerung","sources":[8],"audience":"","status":"retracted","detail":"","confidence":0.5,"priority":"high","mood":"neutral","terms":[],"context":[],"subject":[],"marks":["origin.request","origin.request:ask","origin.fault","origin.question","origin.question:plain"],"next_step":"","due":0,"thread":"","links":[],"noted":[],"superseded_by":""}]]}');
CREATE TABLE echo (
        key blob primary key, seq integer not null, feed text not null, source integer not null
    ) strict, without rowid;
CREATE TABLE feed (name text primary key) strict, without rowid;
INSERT INTO "feed" VALUES('file');
CREATE TABLE item (
        written integer primary key autoincrement,
        id text not null unique,
        kind text not null,
        status text not null,
        rank integer not null,
        created integer not null,
        updated integer not null,
        body text not null
    ) strict;
INSERT INTO "item" VALUES(1,'d2','decision','open',1,1772442180000,1772442180000,'{"id":"d2","kind":"decision","text":"Billing moves to Postgres instead of MySQL.","created":1772442180000,"updated":1772442180000,"who":"user","made_by":"en.this-for-that","sources":[4],"audience":"","status":"open","detail":"","confidence":0.95,"priority":"medium","mood":"neutral","terms":["bill","move","postgr"],"context":["mysql"],"subject":["bill"],"marks":[],"next_step":"","due":0,"thread":"t1","links":[],"noted":[],"superseded_by":""}');
INSERT INTO "item" VALUES(2,'d1','decision','superseded',1,1772442120000,1772442180000,'{"id":"d1","kind":"decision","text":"We decided on MySQL for billing.","created":1772442120000,"updated":1772442180000,"who":"user","made_by":"en.decided","sources":[3,4],"audience":"","status":"superseded","detail":"","confidence":0.95,"priority":"medium","mood":"neutral","terms":["mysql","bill"],"context":["stream","page","queri"],"subject":["bill"],"marks":[],"next_step":"","due":0,"thread":"t1","links":[],"noted":[],"superseded_by":"d2"}');
INSERT INTO "item" VALUES(3,'w1','wait','open',1,1772442240000,1772442240000,'{"id":"w1","kind":"wait","text":"the March data from Jonas","created":1772442240000,"updated":1772442240000,"who":"user","made_by":"en.waiting-for","sources":[5],"audience":"","status":"open","detail":"","confidence":0.95,"priority":"medium","mood":"neutral","terms":["march","data","jona"],"context":[],"subject":[],"marks":["explicit"],"next_step":"","due":0,"thread":"t1","links":[],"noted":[],"superseded_by":""}');
INSERT INTO "item" VALUES(4,'r1','rule','open',1,1772442300000,1772442300000,'{"id":"r1","kind":"rule","text":"From now on use UTC in reports.","created":1772442300000,"updated":1772442300000,"who":"user","made_by":"en.from-now-on","sources":[6],"audience":"","status":"open","detail":"preference","confidence":0.95,"priority":"medium","mood":"neutral","terms":["utc","report"],"context":[],"subject":[],"marks":[],"next_step":"","due":0,"thread":"","links":[],"noted":[],"superseded_by":""}');
INSERT INTO "item" VALUES(5,'t1','thread','open',1,1772442000000,1772442360000,'{"id":"t1","kind":"thread","text":"invoice export","created":1772442000000,"updated":1772442360000,"who":"user","made_by":"en.back-to","sources":[1,2,3,4,5,7],"audience":"","status":"open","detail":"Streaming is simpler.","confidence":0.95,"priority":"medium","mood":"neutral","terms":["invo","export","mysql","bill","move","postgr","march","data","jona","send","report"],"context":["stream","page","queri","simpl"],"subject":["invo","export"],"marks":["last.propose","last.propose:option","last.sentences>=2"],"next_step":"I could stream it or page the query.","due":0,"thread":"","links":["d1","d2","w1","c1"],"noted":[],"superseded_by":""}');
INSERT INTO "item" VALUES(6,'c1','commitment','open',1,1772442360000,1772442360000,'{"id":"c1","kind":"commitment","text":"I''ll send the report by Friday.","created":1772442360000,"updated":1772442360000,"who":"user","made_by":"en.will-do","sources":[7],"audience":"","status":"open","detail":"I''ll send the report by Friday.","confidence":0.97,"priority":"medium","mood":"neutral","terms":["send","report"],"context":[],"subject":[],"marks":[],"next_step":"","due":1772841599999,"thread":"t1","links":[],"noted":[],"superseded_by":""}');
INSERT INTO "item" VALUES(7,'t2','thread','open',2,1772442420000,1772442420000,'{"id":"t2","kind":"thread","text":"Datenbankmigration ist kaputt, kannst du das pr\u00fcfen","created":1772442420000,"updated":1772442420000,"who":"user","made_by":"de.stoerung","sources":[8],"audience":"","status":"open","detail":"","confidence":0.5,"priority":"high","mood":"neutral","terms":["datenbankmigr","kaputt","pruf"],"context":[],"subject":["datenbankmigr","kaputt","pruf"],"marks":["origin.request","origin.request:ask","origin.fault","origin.question","origin.question:plain"],"next_step":"","due":0,"thread":"","links":[],"noted":[],"superseded_by":""}');
CREATE TABLE journal (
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
INSERT INTO "journal" VALUES(1,X'BE89E8FA04DADA7B593B6085','message',1772442000000,'s1','user','','Back to the invoice export.','{"stated_at":1772442000000}',46915404358390488,'file',1,1772442000000);
INSERT INTO "journal" VALUES(2,X'A4E288700E93B48568402053','message',1772442060000,'s1','assistant','','I could stream it or page the query. Streaming is simpler.','{"stated_at":1772442060000}',41114713762209165,'file',1,1772442060000);
INSERT INTO "journal" VALUES(3,X'088B0871975C77F5327749BC','message',1772442120000,'s1','user','','We decided on MySQL for billing.','{"stated_at":1772442120000}',301827700842757,'file',1,1772442120000);
INSERT INTO "journal" VALUES(4,X'FB7838BBAD36B90758871C56','message',1772442180000,'s1','user','','Billing moves to Postgres instead of MySQL.','{"stated_at":1772442180000}',1972142325590013,'file',1,1772442180000);
INSERT INTO "journal" VALUES(5,X'F9EC4A4D81BDFCBEE5F4C54F','message',1772442240000,'s1','user','','We are waiting for the March data from Jonas.','{"stated_at":1772442240000}',65012231547642109,'file',1,1772442240000);
INSERT INTO "journal" VALUES(6,X'3CCC186664042B5D62F5E20D','message',1772442300000,'s1','user','','From now on use UTC in reports.','{"stated_at":1772442300000}',27281506154672999,'file',1,1772442300000);
INSERT INTO "journal" VALUES(7,X'684AC2836BD01501D1652DA0','message',1772442360000,'s1','user','','I''ll send the report by Friday.','{"stated_at":1772442360000}',6849446269276222,'file',1,1772442360000);
INSERT INTO "journal" VALUES(8,X'E87547E2A589A49A3680EE2D','message',1772442420000,'s1','user','','Die Datenbankmigration ist kaputt, kannst du das prüfen?','{"stated_at":1772442420000}',71055266553164558,'file',1,1772442420000);
CREATE TABLE occurrence (
        source integer not null, digest blob not null, position integer not null, nth integer not null,
        primary key (source, digest, position)
    ) strict, without rowid;
INSERT INTO "occurrence" VALUES(1,X'01346170EB002BF121D8532C',7,1);
INSERT INTO "occurrence" VALUES(1,X'0D03A23D52E37BB8264DDCB9',1,1);
INSERT INTO "occurrence" VALUES(1,X'7DA01692E4A8F0632D9AE343',4,1);
INSERT INTO "occurrence" VALUES(1,X'82B44F26501A8C6D353B8F51',6,1);
INSERT INTO "occurrence" VALUES(1,X'88EE788930C937E450D719EE',8,1);
INSERT INTO "occurrence" VALUES(1,X'BB41C576F77FA781CF40DE77',2,1);
INSERT INTO "occurrence" VALUES(1,X'F9A73B590CCAB0FB4325C7A8',3,1);
INSERT INTO "occurrence" VALUES(1,X'FC5841BBD8DB67B1D220FB2D',5,1);
CREATE TABLE overview (only integer primary key check (only = 1), body text not null) strict;
INSERT INTO "overview" VALUES(1,'{"messages":8,"last_event_at":1772442420000,"last_message_at":1772442420000,"session":"s1","feed":"file","mood":"neutral","snapshot_seq":0,"snapshot_at":0,"snapshot_session":"","snapshot_reason":""}');
CREATE TABLE source (id integer primary key, name text not null unique, reading text not null) strict;
INSERT INTO "source" VALUES(1,'replay:file-77f2265e4115','e99a28614a4c');
CREATE INDEX journal_by_session on journal (session);
CREATE INDEX journal_by_gist on journal (gist, feed, moment, source) where gist is not null;
CREATE INDEX echo_by_seq on echo (seq);
CREATE INDEX item_by_kind on item (kind);
CREATE INDEX item_by_update on item (kind, status, updated, rank);
CREATE INDEX item_by_creation on item (kind, created);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('journal',8);
INSERT INTO "sqlite_sequence" VALUES('item',7);
COMMIT;
PRAGMA user_version = 1;
PRAGMA application_id = 1129601092;
