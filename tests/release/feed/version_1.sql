-- A feed's file of version 1. Every release must open it, so it never changes.
PRAGMA journal_mode = WAL;
PRAGMA application_id = 1836215915;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE jobs ( id TEXT PRIMARY KEY, state TEXT NOT NULL, digest INTEGER NOT NULL, was_blocked INTEGER, run INTEGER, ran_in TEXT, take_key TEXT, ended INTEGER, extra BLOB, submit INTEGER, eligible INTEGER, start INTEGER, deadline INTEGER, time_limit INTEGER, nodes INTEGER, cpus INTEGER, placed_cpus INTEGER, gpus INTEGER, memory INTEGER, nice INTEGER, restarts INTEGER, tasks INTEGER, manual INTEGER, fixed_priority INTEGER, name TEXT, user TEXT, "group" TEXT, account TEXT, qos TEXT, application TEXT, reservation TEXT, comment TEXT, admin_comment TEXT, partitions TEXT, tres TEXT) WITHOUT ROWID;
INSERT INTO "jobs" VALUES('finished','finished',386792993648169816,0,11,NULL,NULL,1700000100,NULL,1700000000,NULL,1700000000,NULL,NULL,NULL,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'amara',NULL,'lab',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('held','held',976822674921615156,1,NULL,NULL,NULL,NULL,NULL,1700000000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('ready','ready',1677035796078348801,0,NULL,NULL,NULL,NULL,X'636F6D6D616E64006D616B6520C3A900',1699999991,1699999995,NULL,1700000999,60,2,3,NULL,4,10240,-6,7,8,9,10,'n','amara','g','lab','q','app','r','c','ac','cpu',NULL);
INSERT INTO "jobs" VALUES('running','running',7042368120233785800,0,13,'gpu','worker',NULL,NULL,1700000000,NULL,1700000000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'amara',NULL,'lab',NULL,NULL,NULL,NULL,NULL,'cpu,gpu',NULL);
CREATE TABLE usage ( account TEXT, user TEXT, partition TEXT, configured REAL NOT NULL, usage REAL NOT NULL, as_of INTEGER NOT NULL, PRIMARY KEY (account, user, partition)) WITHOUT ROWID;
INSERT INTO "usage" VALUES('lab','','',0.0,0.0,1700000100);
INSERT INTO "usage" VALUES('lab','amara','',0.0,1200.0,1700000100);
INSERT INTO "usage" VALUES('lab','boris','',0.0,0.0,1700000100);
INSERT INTO "usage" VALUES('root','','',0.0,0.0,1700000100);
CREATE INDEX ended_jobs ON jobs (ended) WHERE ended IS NOT NULL;
CREATE INDEX taken_jobs ON jobs (take_key) WHERE take_key IS NOT NULL;
CREATE INDEX running_jobs ON jobs (id) WHERE state = 'running';
COMMIT;
