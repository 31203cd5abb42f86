BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE files (
	hash VARCHAR(64) NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (hash)
);
CREATE TABLE "jobs" (
	id VARCHAR(32) NOT NULL, 
	kind VARCHAR(32) NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	waiting TEXT, 
	seconds_worked DOUBLE NOT NULL, 
	created_at DOUBLE NOT NULL, 
	finished_at DOUBLE, 
	due_at DOUBLE, 
	vocabulary_hash VARCHAR(64) NOT NULL, 
	provenance JSON, 
	runs INTEGER NOT NULL, 
	succeeded INTEGER NOT NULL, 
	failed INTEGER NOT NULL, 
	evaluations BIGINT NOT NULL, 
	done DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "jobs" VALUES('64c073f73a7145fa81a6238cca706982','surprisal','succeeded',NULL,9.60680000389402266591e-04,1.79831687373784184459e+09,1.79831687375834512712e+09,NULL,'','{"version": "0.5.0", "vocabulary_hash": "", "vocabulary_size": 0, "models": [{"name": "a", "revision": "1", "family": "masked", "tail": [], "dtype": "float32", "device": "cpu", "method": "plain", "word_end": false, "layers": 2, "warnings": []}], "proposer": null, "judge": null}',2,2,0,0,2.0);
INSERT INTO "jobs" VALUES('e075cbabc0f74022bea8d4fd2205f597','natural-pairs','succeeded',NULL,2.20135699964885134249e-03,1.79831687374626898769e+09,1.79831687377686047554e+09,NULL,'','{"version": "0.5.0", "vocabulary_hash": "", "vocabulary_size": 0, "models": [{"name": "a", "revision": "1", "family": "masked", "tail": [], "dtype": "float32", "device": "cpu", "method": "plain", "word_end": false, "layers": 2, "warnings": []}, {"name": "b", "revision": "1", "family": "masked", "tail": [], "dtype": "float32", "device": "cpu", "method": "plain", "word_end": false, "layers": 2, "warnings": []}, {"name": "c", "revision": "1", "family": "masked", "tail": [], "dtype": "float32", "device": "cpu", "method": "plain", "word_end": false, "layers": 2, "warnings": []}], "proposer": null, "judge": null}',1,1,0,4,1.0);
INSERT INTO "jobs" VALUES('a5d9d8535cfa4f7381b8048f120287b2','pairs','running',NULL,3.76188730006106197834e-02,1.79831687386864066124e+09,NULL,1.79831687394421577456e+09,'22a68b2d0aeb841518c0a7042a32622c4777c0eb1815caa62ae852bb0d34b1c0','{"version": "0.5.0", "vocabulary_hash": "22a68b2d0aeb841518c0a7042a32622c4777c0eb1815caa62ae852bb0d34b1c0", "vocabulary_size": 100, "models": [{"name": "a", "revision": "1", "family": "masked", "tail": [], "dtype": "float32", "device": "cpu", "method": "plain", "word_end": false, "layers": 2, "warnings": []}, {"name": "b", "revision": "1", "family": "masked", "tail": [], "dtype": "float32", "device": "cpu", "method": "plain", "word_end": false, "layers": 2, "warnings": []}], "proposer": {"name": "a", "revision": "1", "family": "masked", "tail": [], "dtype": "float32", "device": "cpu", "method": "plain", "word_end": false, "layers": 2, "warnings": []}, "judge": null}',2,0,0,36,6.22950819672131173021e-01);
INSERT INTO "jobs" VALUES('cb1ac5cbfb0146bf827f739bb91e6d15','pairs','queued',NULL,0.0,1.79831687394777226451e+09,NULL,1.79831687394777226451e+09,'22a68b2d0aeb841518c0a7042a32622c4777c0eb1815caa62ae852bb0d34b1c0',NULL,1,0,0,0,0.0);
CREATE TABLE requests (
	job_id VARCHAR(32) NOT NULL, 
	idempotency_key VARCHAR(255), 
	body_hash VARCHAR(64), 
	spec JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "requests" VALUES('64c073f73a7145fa81a6238cca706982',NULL,NULL,'{"sentences": ["We should leave early.", "It is late again."], "model": "a", "readout": "chain", "orders": 2, "order_seed": 0, "kind": "surprisal"}');
INSERT INTO "requests" VALUES('e075cbabc0f74022bea8d4fd2205f597',NULL,NULL,'{"sentences": ["We should leave early.", "It is late again.", "She was not there.", "They came home today."], "readout": "left-to-right", "orders": 10, "order_seed": 0, "models": ["a", "b", "c"], "top": 1, "min_words": null, "max_words": null, "kind": "natural-pairs"}');
INSERT INTO "requests" VALUES('a5d9d8535cfa4f7381b8048f120287b2',NULL,NULL,'{"sentences": ["He forgot to close the window last night."], "readout": "left-to-right", "orders": 10, "order_seed": 0, "models": ["a", "b"], "proposer": "a", "judge": "none", "vocabulary_size": 100, "vocabulary": null, "accept": null, "reject": null, "beam": 2, "fluency": null, "max_loss": 6.0, "max_surprisal": 14.0, "proposals": 25, "frozen": [], "keep": 1, "allow_names": false, "allow_obscenities": false, "allow_repeats": [], "blocked_words": [], "constraints": [], "options": {}, "seed": 0, "patience": 1000, "target_score": null, "max_evaluations": 60, "time_limit": null, "kind": "pairs"}');
INSERT INTO "requests" VALUES('cb1ac5cbfb0146bf827f739bb91e6d15',NULL,NULL,'{"sentences": ["We should leave early."], "readout": "pll", "orders": 10, "order_seed": 0, "models": ["b", "a"], "proposer": "a", "judge": "j", "vocabulary_size": 100, "vocabulary": null, "accept": "b", "reject": "a", "beam": 6, "fluency": true, "max_loss": 9.0, "max_surprisal": 14.0, "proposals": 25, "frozen": [], "keep": 1, "allow_names": false, "allow_obscenities": false, "allow_repeats": [], "blocked_words": [], "constraints": [], "options": {}, "seed": 0, "patience": 1000, "target_score": null, "max_evaluations": 30, "time_limit": null, "kind": "pairs"}');
CREATE TABLE runs (
	job_id VARCHAR(32) NOT NULL, 
	number INTEGER NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	fraction DOUBLE NOT NULL, 
	evaluations BIGINT NOT NULL, 
	lease VARCHAR(32), 
	lease_expires_at DOUBLE, 
	deaths INTEGER NOT NULL, 
	error TEXT, 
	input JSON NOT NULL, 
	checkpoint JSON, 
	result JSON, 
	PRIMARY KEY (job_id, number), 
	FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "runs" VALUES('64c073f73a7145fa81a6238cca706982',0,'succeeded',1.0,0,NULL,NULL,0,NULL,'{"sentence": "We should leave early.", "repeat": 0}',NULL,'{"index": 0, "sentence": "We should leave early.", "log_prob": -7.21613659044147, "words": [{"word": "We", "surprisal": 1.5658917096616558}, {"word": "should", "surprisal": 1.822570306712468}, {"word": "leave", "surprisal": 1.9563020372760005}, {"word": "early", "surprisal": 1.8630705730931496}], "closing": {"word": ".", "surprisal": 0.008301963698196668}, "warnings": []}');
INSERT INTO "runs" VALUES('64c073f73a7145fa81a6238cca706982',1,'succeeded',1.0,0,NULL,NULL,0,NULL,'{"sentence": "It is late again.", "repeat": 0}',NULL,'{"index": 1, "sentence": "It is late again.", "log_prob": -15.756990883720347, "words": [{"word": "It", "surprisal": 5.377799658667126}, {"word": "is", "surprisal": 6.526416315806092}, {"word": "late", "surprisal": 1.608079220878355}, {"word": "again", "surprisal": 1.974582880632351}], "closing": {"word": ".", "surprisal": 0.27011280773642266}, "warnings": []}');
INSERT INTO "runs" VALUES('e075cbabc0f74022bea8d4fd2205f597',0,'succeeded',1.0,4,NULL,NULL,0,NULL,'{"sentence": "We should leave early.", "repeat": 0}','{"format": 1, "queue": "AADAfwAAwH8AAMB/AADAfw==", "found": {"pairs": [], "corpus": {"sentences": 4, "screened": 4, "confirmed": 4, "copies": 0, "outside_bounds": 0, "unusable": 0, "first_unusable": [], "largest_error": 0.0, "complete": true}}, "read": "AAAAAAAAgECX6ubACuqJwRxfiMEAAIA/AACAQKIcfMHlMlbBtIeIwQAAAEAAAIBApX9SwdNdmcEde6DBAABAQAAAgEAO2ZTBAhCdwQy4dME=", "warnings": {}}','{"pairs": [{"indices": [2, 3], "models": ["a", "c"], "score": 4.765180587768555, "log_probs": {"a": [-13.156163215637207, -18.60598373413086], "b": [-19.170812606811523, -19.632816314697266], "c": [-20.06011390686035, -15.294933319091797]}, "warnings": []}, {"indices": [0, 1], "models": ["a", "b"], "score": 3.851851463317871, "log_probs": {"a": [-7.216136455535889, -15.756990432739258], "b": [-17.239276885986328, -13.387425422668457], "c": [-17.04644012451172, -17.066261291503906]}, "warnings": []}], "corpus": {"sentences": 4, "screened": 4, "confirmed": 4, "copies": 0, "outside_bounds": 0, "unusable": 0, "first_unusable": [], "largest_error": 0.0, "complete": true}}');
INSERT INTO "runs" VALUES('a5d9d8535cfa4f7381b8048f120287b2',0,'queued',3.1147540983606558651e-01,18,NULL,NULL,0,NULL,'{"sentence": "He forgot to close the window last night.", "repeat": 0}','{"format": 1, "state": {"initial": {"sentence": {"words": ["He", "forgot", "to", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [], "whole": 0.0, "surprisals": [], "over_ceiling": false, "trail": []}, "current": {"sentence": {"words": ["He", "forgot", "to", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [], "whole": 0.0, "surprisals": [], "over_ceiling": false, "trail": []}, "best": {"sentence": {"words": ["He", "forgot", "to", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [], "whole": 0.0, "surprisals": [], "over_ceiling": false, "trail": []}, "warnings": [], "history": [], "iterations": 3, "best_iteration": 0, "evaluations": 18, "seconds": 0.005006282499834924, "readings": 49, "empty_pools": 0, "best_scores": [], "shortlist": [], "front": [], "stop_reason": null, "leads": [], "lead_front": [], "confirmed": [], "confirmed_at": 0, "exact_seconds": 0.00037373650002336944, "beam": [{"sentence": {"words": ["He", "please", "his", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [1.3569316719190638, 7.847066121724652], "whole": null, "surprisals": [], "over_ceiling": false, "trail": [{"kind": "replace", "position": 1, "word": "please", "width": 1}, {"kind": "replace", "position": 2, "word": "his", "width": 1}]}, {"sentence": {"words": ["He", "oh", "as", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [2.7106637609203608, 6.06220592356901], "whole": null, "surprisals": [], "over_ceiling": false, "trail": [{"kind": "replace", "position": 1, "word": "oh", "width": 1}, {"kind": "replace", "position": 2, "word": "as", "width": 1}]}], "sound": {"sentence": {"words": ["He", "please", "his", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [1.3569316719190638, 7.847066121724652], "whole": null, "surprisals": [], "over_ceiling": false, "trail": [{"kind": "replace", "position": 1, "word": "please", "width": 1}, {"kind": "replace", "position": 2, "word": "his", "width": 1}]}, "cursor": 3}}','{"index": 0, "sentence": "He forgot to close the window last night.", "score": 0.0, "positions": [], "warnings": [], "peak": null, "seed_sentence": "He forgot to close the window last night.", "initial_score": 0.0, "stop_reason": null, "evaluations": 18, "history": [], "trail": [], "front": [], "best_scores": [], "initial_loss": null, "loss": null, "shortlist": [], "setting": "accept=a reject=b", "accept": "a", "reject": "b", "log_probs": {}}');
INSERT INTO "runs" VALUES('a5d9d8535cfa4f7381b8048f120287b2',1,'queued',3.1147540983606558651e-01,18,NULL,NULL,0,NULL,'{"sentence": "He forgot to close the window last night.", "repeat": 0}','{"format": 1, "state": {"initial": {"sentence": {"words": ["He", "forgot", "to", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [], "whole": 0.0, "surprisals": [], "over_ceiling": false, "trail": []}, "current": {"sentence": {"words": ["He", "forgot", "to", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [], "whole": 0.0, "surprisals": [], "over_ceiling": false, "trail": []}, "best": {"sentence": {"words": ["He", "forgot", "to", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [], "whole": 0.0, "surprisals": [], "over_ceiling": false, "trail": []}, "warnings": [], "history": [], "iterations": 3, "best_iteration": 0, "evaluations": 18, "seconds": 0.004411815498770011, "readings": 49, "empty_pools": 0, "best_scores": [], "shortlist": [], "front": [], "stop_reason": null, "leads": [], "lead_front": [], "confirmed": [], "confirmed_at": 0, "exact_seconds": 0.0002803775000757014, "beam": [{"sentence": {"words": ["He", "so", "something", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [1.1063840201124542, 2.7946578033352356], "whole": null, "surprisals": [], "over_ceiling": false, "trail": [{"kind": "replace", "position": 1, "word": "so", "width": 1}, {"kind": "replace", "position": 2, "word": "something", "width": 1}]}, {"sentence": {"words": ["He", "could", "it", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [0.9555861207989977, 0.48337069969341506], "whole": null, "surprisals": [], "over_ceiling": false, "trail": [{"kind": "replace", "position": 1, "word": "could", "width": 1}, {"kind": "replace", "position": 2, "word": "it", "width": 1}]}], "sound": {"sentence": {"words": ["He", "so", "something", "close", "the", "window", "last", "night"], "closing": "."}, "positions": [1.1063840201124542, 2.7946578033352356], "whole": null, "surprisals": [], "over_ceiling": false, "trail": [{"kind": "replace", "position": 1, "word": "so", "width": 1}, {"kind": "replace", "position": 2, "word": "something", "width": 1}]}, "cursor": 3}}','{"index": 0, "sentence": "He forgot to close the window last night.", "score": 0.0, "positions": [], "warnings": [], "peak": null, "seed_sentence": "He forgot to close the window last night.", "initial_score": 0.0, "stop_reason": null, "evaluations": 18, "history": [], "trail": [], "front": [], "best_scores": [], "initial_loss": null, "loss": null, "shortlist": [], "setting": "accept=b reject=a", "accept": "b", "reject": "a", "log_probs": {}}');
INSERT INTO "runs" VALUES('cb1ac5cbfb0146bf827f739bb91e6d15',0,'queued',0.0,0,NULL,NULL,0,NULL,'{"sentence": "We should leave early.", "repeat": 0}',NULL,NULL);
CREATE INDEX runs_by_status ON runs (job_id, status, number);
CREATE INDEX runs_by_lease ON runs (lease);
CREATE INDEX runs_by_expiry ON runs (lease_expires_at);
CREATE UNIQUE INDEX requests_by_key ON requests (idempotency_key);
CREATE INDEX jobs_by_status ON jobs (status, due_at);
CREATE INDEX jobs_by_age ON jobs (created_at);
CREATE INDEX jobs_by_turn ON jobs (due_at);
COMMIT;
