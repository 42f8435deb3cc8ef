-- A roster of format 1. Frozen: every later release must open it.
PRAGMA user_version = 1;
CREATE TABLE entries (kind TEXT, name TEXT, json TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE TABLE forget_requests (name TEXT PRIMARY KEY);
INSERT INTO entries VALUES
  ('machines', 'new.test', '{}'),
  ('machines', 'gpu1.test', '{"group":"gpu","advertised_group":"a100","listed":true,"slots":2,"cpus":48.5,
    "run":1700000000,"address":"<192.0.2.1:9618?sock=startd_1_a>","master_address":"<192.0.2.1:9618?sock=master_1_a>",
    "heard":1700000100.0,"witnesses":["cm.test"],"status":"missing","cause":"startd_hung","away_since":1700000200.0,
    "goodbye_until":1700001000.0,"shut_down":true,"short_since":1700000050.0,"probe":"silent","probed":1700000900.0}'),
  ('retired', 'old.test', '{"at":1700000300.0,"run":1690000000}'),
  ('schedds', 'submit.test',
    '{"location":["submit.test","<192.0.2.2:9618>","25.0.3",1700000400.0,12],"heard":1700000500.0}'),
  ('collectors', 'cm.test', '1700000600.0'),
  ('inventories', 'hosts.csv', '[["gpu1.test",2,48,"gpu","maintenance"],["new.test",null,null,null,"active"]]');
INSERT INTO forget_requests VALUES ('gone.test');
