BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE cycles (
	project_id INTEGER NOT NULL, 
	id INTEGER NOT NULL, 
	started DOUBLE NOT NULL, 
	finished DOUBLE, 
	seconds JSON NOT NULL, 
	error VARCHAR, 
	model_id INTEGER, 
	report JSON, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "cycles" VALUES(1,1,1798195664.41384,1.79819566859676361085e+09,'{"sync": 0.319, "encode": 0.282, "train": 0.015, "measure": 0.007, "screen": 2.733, "select": 0.013, "publish": 0.789}',NULL,NULL,'{"training_labels": 0, "audit": {"tasks": 11, "labelled": 0, "outside_queue": 0, "skipped": 0, "skip_rate": 0.0}, "measured_on": "audit", "quality": null, "gain": null, "other_metrics": [], "against_random": null, "stopping": null, "second_look": 0}');
INSERT INTO "cycles" VALUES(1,2,1.79819567753010606768e+09,1.79819567862426209453e+09,'{"sync": 0.249, "encode": 0.006, "train": 0.268, "measure": 0.02, "screen": 0.011, "select": 0.008, "publish": 0.523}',NULL,1,'{"training_labels": 14, "audit": {"tasks": 11, "labelled": 6, "outside_queue": 0, "skipped": 0, "skip_rate": 0.0}, "measured_on": "audit", "quality": {"metric": "accuracy", "value": 1.0, "low": 0.6096657083436267, "high": 1.0, "n": 6}, "gain": {"metric": "accuracy", "value": 0.0, "low": -0.3464759588203776, "high": 0.3464759588203776, "n": 6}, "other_metrics": [{"quality": {"metric": "macro-F1", "value": 1.0, "low": 0.6096657083436265, "high": 1.0, "n": 6}, "gain": {"metric": "macro-F1", "value": 0.0, "low": -0.39033429165637346, "high": 0.39033429165637346, "n": 6}}], "against_random": {"errors": {"verdict": "too few", "message": "Too few labels to compare; it needs about 100 more.", "prioritised": null, "random": null, "difference": null, "labels_needed": 100}, "learning": {"verdict": "too few", "message": "Too few labels to compare; it needs about 80 more.", "prioritised": null, "random": null, "difference": null, "labels_needed": 80}}, "stopping": {"verdict": "can''t tell yet", "message": "Can''t tell yet whether more labels will help.", "gain_per_100": null, "changed": null, "labels": 0}, "second_look": 0}');
CREATE TABLE ledger (
	project_id INTEGER NOT NULL, 
	id INTEGER NOT NULL, 
	task_id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	prefilled BOOLEAN NOT NULL, 
	selector VARCHAR NOT NULL, 
	model_id INTEGER, 
	predicted VARCHAR, 
	confidence DOUBLE, 
	audit BOOLEAN NOT NULL, 
	flag VARCHAR NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "ledger" VALUES(1,1,20,1.79819566784644865996e+09,0,'coverage',NULL,NULL,NULL,1,'');
INSERT INTO "ledger" VALUES(1,2,36,1.79819566784645605084e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,3,11,1.79819566784646153452e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,4,7,1.79819566784646654123e+09,0,'coverage',NULL,NULL,NULL,1,'');
INSERT INTO "ledger" VALUES(1,5,22,1.79819566784647130969e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,6,30,1.79819566784647679328e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,7,35,1.79819566784648156168e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,8,25,1.79819566784649038319e+09,0,'coverage',NULL,NULL,NULL,1,'');
INSERT INTO "ledger" VALUES(1,9,29,1.79819566784649610517e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,10,14,1.79819566784650111202e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,11,41,1.79819566784650635717e+09,0,'coverage',NULL,NULL,NULL,1,'');
INSERT INTO "ledger" VALUES(1,12,8,1.79819566784651112562e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,13,15,1.79819566784651589394e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,14,44,1.79819566784652090079e+09,0,'coverage',NULL,NULL,NULL,1,'');
INSERT INTO "ledger" VALUES(1,15,3,1.79819566784652566911e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,16,10,1.79819566784653091435e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,17,19,1.79819566784653568267e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,18,45,1.79819566784654045099e+09,0,'coverage',NULL,NULL,NULL,1,'');
INSERT INTO "ledger" VALUES(1,19,18,1.79819566784654545784e+09,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,20,28,1798195667.84655,0,'coverage',NULL,NULL,NULL,0,'');
INSERT INTO "ledger" VALUES(1,21,13,1.79819567814948272702e+09,0,'nns',1,'9',3.16849711619235530069e-01,1,'');
INSERT INTO "ledger" VALUES(1,22,5,1.79819567814949321741e+09,0,'nns',1,'4',5.04128549102178635799e-01,0,'');
INSERT INTO "ledger" VALUES(1,23,23,1.79819567814950227735e+09,0,'nns',1,'2',4.16346008805931866447e-01,0,'');
INSERT INTO "ledger" VALUES(1,24,6,1.79819567814951086041e+09,0,'nns',1,'9',8.00968780821998516117e-01,1,'');
INSERT INTO "ledger" VALUES(1,25,9,1.79819567814951944352e+09,0,'nns',1,'8',7.39813218617189849446e-01,0,'');
INSERT INTO "ledger" VALUES(1,26,39,1.79819567814952731136e+09,0,'nns',1,'8',5.10599953110485671459e-01,0,'');
INSERT INTO "ledger" VALUES(1,27,24,1.79819567814953517907e+09,0,'nns',1,'3',0.613546541418746,0,'');
INSERT INTO "ledger" VALUES(1,28,43,1.79819567814954352378e+09,0,'nns',1,'1',6.57388546013687347091e-01,1,'');
INSERT INTO "ledger" VALUES(1,29,27,1.79819567814955091475e+09,0,'nns',1,'6',6.18707982593220462419e-01,0,'');
INSERT INTO "ledger" VALUES(1,30,4,1.79819567814955949785e+09,0,'nns',1,'3',4.39474652876943927548e-01,0,'');
INSERT INTO "ledger" VALUES(1,31,42,1.79819567814956784252e+09,0,'nns',1,'4',7.74706442800995875863e-01,1,'');
INSERT INTO "ledger" VALUES(1,32,17,1.79819567814957666394e+09,0,'nns',1,'6',0.848029074092283,0,'');
INSERT INTO "ledger" VALUES(1,33,46,1.79819567814958548544e+09,0,'nns',1,'3',5.85850924832718167323e-01,0,'');
INSERT INTO "ledger" VALUES(1,34,49,1.79819567814959478373e+09,0,'nns',1,'0',7.68033087921569879163e-01,1,'');
INSERT INTO "ledger" VALUES(1,35,2,1.79819567814960384367e+09,0,'nns',1,'1',7.73069872447629813372e-01,0,'');
INSERT INTO "ledger" VALUES(1,36,12,1.79819567814961218834e+09,0,'nns',1,'1',8.15186837050899781864e-01,0,'');
INSERT INTO "ledger" VALUES(1,37,48,1.79819567814962053301e+09,0,'nns',1,'1',8.20666465288726554305e-01,0,'');
INSERT INTO "ledger" VALUES(1,38,40,1.79819567814962816233e+09,0,'nns',1,'9',6.40338925186564100755e-01,0,'');
INSERT INTO "ledger" VALUES(1,39,50,1.7981956781496362686e+09,0,'nns',1,'0',6.18509508144936881457e-01,0,'');
INSERT INTO "ledger" VALUES(1,40,32,1.79819567814964437484e+09,0,'nns',1,'9',8.97551961788523922081e-01,0,'');
CREATE TABLE memberships (
	project_id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	audit BOOLEAN NOT NULL, 
	cohort INTEGER, 
	PRIMARY KEY (project_id, "key"), 
	FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "memberships" VALUES(1,'6416cd84afbac0d865f1e5d51c346fe9',0,0);
INSERT INTO "memberships" VALUES(1,'2798f399728c63ef62d7933d42e32336',0,0);
INSERT INTO "memberships" VALUES(1,'ff18874505da5a74036433b275bbbfe1',0,0);
INSERT INTO "memberships" VALUES(1,'c516c2e23806a53657de1eef08307932',0,0);
INSERT INTO "memberships" VALUES(1,'976079107d6f6590aac860b69a28c72b',0,0);
INSERT INTO "memberships" VALUES(1,'ea0c08f95220f50202383c4cef0fbc7b',0,0);
INSERT INTO "memberships" VALUES(1,'53db88cd0b988dea3bd8ce2ca5fdbb71',0,0);
INSERT INTO "memberships" VALUES(1,'c3174de7ffee0f73352b588197c77c27',0,0);
INSERT INTO "memberships" VALUES(1,'3cefd2ad5045b658c113fc5397a14770',1,0);
INSERT INTO "memberships" VALUES(1,'63021bff08060d8348e9cefaac88a21d',0,0);
INSERT INTO "memberships" VALUES(1,'6228725d41c8de6d3392cbdd06c0e463',1,0);
INSERT INTO "memberships" VALUES(1,'05e6a9634fef0fee4977d47c3a100280',0,0);
INSERT INTO "memberships" VALUES(1,'ab473c35b470fb0daaa50a8124be85d1',0,0);
INSERT INTO "memberships" VALUES(1,'28375325ac6d662df9e0831b196ced93',0,0);
INSERT INTO "memberships" VALUES(1,'31bada1bc1faa9e79cae4a8ad419be71',1,0);
INSERT INTO "memberships" VALUES(1,'cef1a6c5f645b5c32cc1c3f927f5b9a0',0,0);
INSERT INTO "memberships" VALUES(1,'a9bf25ec25ddd46f9dc3b59ae147504f',1,0);
INSERT INTO "memberships" VALUES(1,'b9cc6f4fb49fca6998f09e3877e2f3e0',1,0);
INSERT INTO "memberships" VALUES(1,'4ac48a9b15e776f949eb6ff076e9d38b',0,0);
INSERT INTO "memberships" VALUES(1,'76e8e808c2da5c309fbceee9a4bfc491',0,0);
INSERT INTO "memberships" VALUES(1,'8fb2d7790ebc037833d509894c884e01',0,0);
INSERT INTO "memberships" VALUES(1,'a38ae7370fbee3687f0a873ae10f16f1',0,0);
INSERT INTO "memberships" VALUES(1,'9d11215903cf1f4f67d75e4edb535765',0,0);
INSERT INTO "memberships" VALUES(1,'eab3573af07b42acf9a3526950ddb382',0,0);
INSERT INTO "memberships" VALUES(1,'57913e189eaba4493e0da2ab05f79a21',0,0);
INSERT INTO "memberships" VALUES(1,'b6cb0e0ce543cfa2220e9fa9fcda06b5',0,0);
INSERT INTO "memberships" VALUES(1,'2b01d284a72317a9bf96a9b698febc53',1,0);
INSERT INTO "memberships" VALUES(1,'93709b18a36cb17efb555859a7d9ce02',0,0);
INSERT INTO "memberships" VALUES(1,'a36af1b3db62a962191acea85add23dc',0,0);
INSERT INTO "memberships" VALUES(1,'e445757cdb83fd1cd58da41f3288cb66',0,0);
INSERT INTO "memberships" VALUES(1,'fed422fe9ad8a7e67bc7f20282eb193c',0,0);
INSERT INTO "memberships" VALUES(1,'8d7ad577691558dcd60da687ffad1d24',0,0);
INSERT INTO "memberships" VALUES(1,'dac44df55c0ba7d3866aea20d7d753b3',0,0);
INSERT INTO "memberships" VALUES(1,'6109dd938bfa3c966732fa9e74d2cf3e',0,0);
INSERT INTO "memberships" VALUES(1,'c3a1d30ed957548459169662e4de0134',1,0);
INSERT INTO "memberships" VALUES(1,'f32eb657b4cfeb2801038a4611aecf4f',1,0);
INSERT INTO "memberships" VALUES(1,'d412e3cc27816c123d028d2a9133557e',0,0);
INSERT INTO "memberships" VALUES(1,'e3f745cbedf6901c296a3e87dea47d8d',1,0);
INSERT INTO "memberships" VALUES(1,'031178e47d330dd039642658912b118f',0,0);
INSERT INTO "memberships" VALUES(1,'465f07dcd76a7c37c8675cfe2b7ccfb3',0,0);
INSERT INTO "memberships" VALUES(1,'4855109f1fb64670806008f48649f733',0,0);
INSERT INTO "memberships" VALUES(1,'6d65a12ff16f242e9975016e285b0aaf',0,0);
INSERT INTO "memberships" VALUES(1,'1844456aaf510710856c896186c97c03',0,0);
INSERT INTO "memberships" VALUES(1,'12adc2b07de96beaa4390871d1def6b0',1,0);
INSERT INTO "memberships" VALUES(1,'549d4ebe6f2b1a03bea71efb8104bb8d',0,0);
INSERT INTO "memberships" VALUES(1,'a6e9db726e3e59ef0f3658ce2194a1cd',0,0);
INSERT INTO "memberships" VALUES(1,'6bb88318d293bc8b16538bb45afee85f',1,0);
INSERT INTO "memberships" VALUES(1,'2f6215b8af8668776991bd275b7a7943',0,0);
INSERT INTO "memberships" VALUES(1,'54f7016f661356401bb69b6d4811fdd2',0,0);
INSERT INTO "memberships" VALUES(1,'21935dde63e9baa8d961c75ca1a722af',0,0);
CREATE TABLE models (
	project_id INTEGER NOT NULL, 
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	trained_from VARCHAR NOT NULL, 
	settings JSON NOT NULL, 
	label_count INTEGER NOT NULL, 
	complete BOOLEAN NOT NULL, 
	refused VARCHAR, 
	chosen BOOLEAN NOT NULL, 
	pruned BOOLEAN NOT NULL, 
	labels JSON NOT NULL, 
	held_back JSON NOT NULL, 
	FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "models" VALUES(1,1,1.798195678039798975e+09,'1432a5e6e19cb271ae3d13101f622048','{"classes": ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"], "origin": "label classes image", "exclude_annotators": null, "exclude_periods": null, "encoder": "gradients", "image_size": 28}',14,1,NULL,0,0,'{"36": "5", "11": "0", "22": "1", "30": "9", "35": "6", "29": "8", "14": "3", "8": "7", "15": "4", "3": "2", "10": "9", "19": "8", "18": "7", "28": "7"}','{"36": "9", "11": "6", "22": "7", "30": "9", "35": "0", "29": "8", "14": "9", "8": "7", "15": "7", "3": "7", "10": "9", "19": "8", "18": "7", "28": "7"}');
CREATE TABLE places (
	project_id INTEGER NOT NULL, 
	task_id INTEGER NOT NULL, 
	place INTEGER NOT NULL, 
	score DOUBLE NOT NULL, 
	reason VARCHAR NOT NULL, 
	like_id INTEGER, 
	selector VARCHAR NOT NULL, 
	model_id INTEGER, 
	predicted VARCHAR, 
	confidence DOUBLE, 
	audit BOOLEAN NOT NULL, 
	flag VARCHAR NOT NULL, 
	PRIMARY KEY (project_id, task_id), 
	FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "places" VALUES(1,13,0,0.811523801491187,'audit task, drawn at random',NULL,'nns',1,'9',3.16849711619235530069e-01,1,'');
INSERT INTO "places" VALUES(1,5,1,0.811523801491187,'model says 4 (50%), similar tasks lean to 6 (30%)',NULL,'nns',1,'4',5.04128549102178635799e-01,0,'');
INSERT INTO "places" VALUES(1,23,2,7.80184519168271473077e-01,'model says 2 (42%), similar tasks lean to 8 (42%)',NULL,'nns',1,'2',4.16346008805931866447e-01,0,'');
INSERT INTO "places" VALUES(1,6,3,7.80184519168271473077e-01,'audit task, drawn at random',NULL,'nns',1,'9',8.00968780821998516117e-01,1,'');
INSERT INTO "places" VALUES(1,9,4,7.58926117499365338048e-01,'model says 8 (74%), similar tasks lean to 0 (29%)',NULL,'nns',1,'8',7.39813218617189849446e-01,0,'');
INSERT INTO "places" VALUES(1,39,5,7.39918014970623261206e-01,'model says 8 (51%), similar tasks lean to 5 (52%)',NULL,'nns',1,'8',5.10599953110485671459e-01,0,'');
INSERT INTO "places" VALUES(1,24,6,7.05112886237121427868e-01,'model says 3 (61%), similar tasks lean to 3 (35%)',NULL,'nns',1,'3',0.613546541418746,0,'');
INSERT INTO "places" VALUES(1,43,7,7.05112886237121427868e-01,'audit task, drawn at random',NULL,'nns',1,'1',6.57388546013687347091e-01,1,'');
INSERT INTO "places" VALUES(1,27,8,6.87798553432805936935e-01,'model says 6 (62%), similar tasks lean to 0 (48%)',NULL,'nns',1,'6',6.18707982593220462419e-01,0,'');
INSERT INTO "places" VALUES(1,4,9,6.50933027209488201947e-01,'model says 3 (44%), similar tasks lean to 9 (60%)',NULL,'nns',1,'3',4.39474652876943927548e-01,0,'');
INSERT INTO "places" VALUES(1,42,10,6.50933027209488201947e-01,'audit task, drawn at random',NULL,'nns',1,'4',7.74706442800995875863e-01,1,'');
INSERT INTO "places" VALUES(1,17,11,6.47986089596808478852e-01,'model says 6 (85%), similar tasks lean to 6 (27%)',NULL,'nns',1,'6',0.848029074092283,0,'');
INSERT INTO "places" VALUES(1,46,12,6.47016539694445169672e-01,'model says 3 (59%), similar tasks lean to 9 (42%)',NULL,'nns',1,'3',5.85850924832718167323e-01,0,'');
INSERT INTO "places" VALUES(1,49,13,6.47016539694445169672e-01,'audit task, drawn at random',NULL,'nns',1,'0',7.68033087921569879163e-01,1,'');
INSERT INTO "places" VALUES(1,2,14,5.29142306029257269983e-01,'model says 1 (77%), similar tasks lean to 1 (55%)',NULL,'nns',1,'1',7.73069872447629813372e-01,0,'');
INSERT INTO "places" VALUES(1,12,15,5.19129439508002277214e-01,'model says 1 (82%), similar tasks lean to 1 (54%)',NULL,'nns',1,'1',8.15186837050899781864e-01,0,'');
INSERT INTO "places" VALUES(1,48,16,5.1523812918306588493e-01,'model says 1 (82%), similar tasks lean to 1 (54%)',NULL,'nns',1,'1',8.20666465288726554305e-01,0,'');
INSERT INTO "places" VALUES(1,40,17,5.1520798770453835047e-01,'model says 9 (64%), similar tasks lean to 9 (71%)',NULL,'nns',1,'9',6.40338925186564100755e-01,0,'');
INSERT INTO "places" VALUES(1,50,18,4.74242840996941583675e-01,'model says 0 (62%), similar tasks lean to 0 (81%)',NULL,'nns',1,'0',6.18509508144936881457e-01,0,'');
INSERT INTO "places" VALUES(1,32,19,4.68225808084049344159e-01,'model says 9 (90%), similar tasks lean to 9 (51%)',NULL,'nns',1,'9',8.97551961788523922081e-01,0,'');
INSERT INTO "places" VALUES(1,38,20,4.04269528473780725974e-01,'model says 9 (90%), similar tasks lean to 9 (63%)',NULL,'nns',1,'9',8.95693367368765702707e-01,0,'');
INSERT INTO "places" VALUES(1,26,21,3.69763309071669432626e-01,'model says 5 (74%), similar tasks lean to 5 (84%)',NULL,'nns',1,'5',7.43469692466766751692e-01,0,'');
INSERT INTO "places" VALUES(1,31,22,3.68510636194591567615e-01,'model says 0 (77%), similar tasks lean to 0 (81%)',NULL,'nns',1,'0',7.70021518985822273073e-01,0,'');
INSERT INTO "places" VALUES(1,33,23,3.60886610044945932429e-01,'model says 5 (78%), similar tasks lean to 5 (81%)',NULL,'nns',1,'5',7.75502102591250519481e-01,0,'');
INSERT INTO "places" VALUES(1,1,24,3.51286562742439967266e-01,'model says 0 (80%), similar tasks lean to 0 (80%)',NULL,'nns',1,'0',8.03769917555833712796e-01,0,'');
INSERT INTO "places" VALUES(1,51,25,3.51286562742439967266e-01,'model says 0 (80%), similar tasks lean to 0 (80%)',NULL,'nns',1,'0',8.03769917555833712796e-01,0,'');
INSERT INTO "places" VALUES(1,37,26,3.42513804477653671654e-01,'model says 0 (82%), similar tasks lean to 0 (79%)',NULL,'nns',1,'0',8.20651955548078793079e-01,0,'');
INSERT INTO "places" VALUES(1,16,27,3.41003617680083803698e-01,'model says 5 (82%), similar tasks lean to 5 (80%)',NULL,'nns',1,'5',8.15294923170721941296e-01,0,'');
INSERT INTO "places" VALUES(1,21,28,3.37732671995949473853e-01,'model says 0 (81%), similar tasks lean to 0 (81%)',NULL,'nns',1,'0',8.09916456328942602205e-01,0,'');
INSERT INTO "places" VALUES(1,47,29,3.35277808120226894494e-01,'model says 5 (81%), similar tasks lean to 5 (81%)',NULL,'nns',1,'5',8.09204339553041607224e-01,0,'');
INSERT INTO "places" VALUES(1,34,30,2.86486931850287729339e-01,'model says 5 (88%), similar tasks lean to 5 (80%)',NULL,'nns',1,'5',8.84213075106168311378e-01,0,'');
INSERT INTO "places" VALUES(1,52,31,2.86486931850287729339e-01,'a copy of an earlier task',2,'nns',1,'1',7.73069872447629813372e-01,0,'duplicate');
CREATE TABLE projects (
	id INTEGER NOT NULL, 
	created INTEGER, 
	title VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	options JSON NOT NULL, 
	salt VARCHAR NOT NULL, 
	backend_url VARCHAR, 
	label_config VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	inputs JSON, 
	read_with VARCHAR NOT NULL, 
	read_until DOUBLE, 
	revision INTEGER NOT NULL, 
	new_labels INTEGER NOT NULL, 
	look JSON, 
	due_at DOUBLE, 
	next_scheduled DOUBLE, 
	failures INTEGER NOT NULL, 
	progress JSON, 
	cycle_error VARCHAR, 
	link_error VARCHAR, 
	model_id INTEGER, 
	pinned_id INTEGER, 
	tuned_id INTEGER, 
	tune_due_at DOUBLE, 
	tune_outcome VARCHAR, 
	model_notes JSON NOT NULL, 
	report JSON, 
	measured_from VARCHAR, 
	ranked_from VARCHAR, 
	basis_labels INTEGER NOT NULL, 
	notes JSON NOT NULL, 
	offers JSON NOT NULL, 
	preview_options JSON, 
	preview JSON, 
	window JSON NOT NULL, 
	predictions INTEGER, 
	write_costs JSON, 
	own_settings JSON, 
	PRIMARY KEY (id)
);
INSERT INTO "projects" VALUES(1,1798195662,'Test project','active','{"encoder": "gradients", "selector": "nns", "nns.k": 3, "audit_share": 0.3, "window": 20}','9445a64904cd74939235b7d2e84adc28',NULL,'<View><Image name="item" value="$item"/><Choices name="label" toName="item"><Choice value="0"/><Choice value="1"/><Choice value="2"/><Choice value="3"/><Choice value="4"/><Choice value="5"/><Choice value="6"/><Choice value="7"/><Choice value="8"/><Choice value="9"/></Choices></View>','classes','{"inputs": [], "output": null, "found_for": "(Control(kind=''classes'', tag=''choices'', name=''label'', target=''item'', modality=''image'', field=''item'', by_url=True, classes=(''0'', ''1'', ''2'', ''3'', ''4'', ''5'', ''6'', ''7'', ''8'', ''9''), stored_as=(''0'', ''1'', ''2'', ''3'', ''4'', ''5'', ''6'', ''7'', ''8'', ''9''), question=None, limits=(-1e+300, 1e+300), shown=(), inputs=(), output=None), None, None)"}','Control(kind=''classes'', tag=''choices'', name=''label'', target=''item'', modality=''image'', field=''item'', by_url=True, classes=(''0'', ''1'', ''2'', ''3'', ''4'', ''5'', ''6'', ''7'', ''8'', ''9''), stored_as=(''0'', ''1'', ''2'', ''3'', ''4'', ''5'', ''6'', ''7'', ''8'', ''9''), question=None, limits=(-1e+300, 1e+300), shown=(), inputs=(), output=None)',1.7981956769501070976e+09,2,0,'{"width": 8, "height": 8, "grey": true}',NULL,NULL,0,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'[]','{"training_labels": 14, "audit": {"tasks": 11, "labelled": 6, "outside_queue": 0, "skipped": 0, "skip_rate": 0.0}, "measured_on": "audit", "quality": {"metric": "accuracy", "value": 1.0, "low": 0.6096657083436267, "high": 1.0, "n": 6}, "gain": {"metric": "accuracy", "value": 0.0, "low": -0.3464759588203776, "high": 0.3464759588203776, "n": 6}, "other_metrics": [{"quality": {"metric": "macro-F1", "value": 1.0, "low": 0.6096657083436265, "high": 1.0, "n": 6}, "gain": {"metric": "macro-F1", "value": 0.0, "low": -0.39033429165637346, "high": 0.39033429165637346, "n": 6}}], "classes": [{"name": "0", "training_labels": 1, "recall": null, "gain": null}, {"name": "1", "training_labels": 1, "recall": null, "gain": null}, {"name": "2", "training_labels": 1, "recall": null, "gain": null}, {"name": "3", "training_labels": 1, "recall": null, "gain": null}, {"name": "4", "training_labels": 1, "recall": {"metric": "recall", "value": 1.0, "low": 0.2065493117918027, "high": 1.0, "n": 1}, "gain": {"metric": "recall", "value": 0.0, "low": -0.9239358901876736, "high": 0.9239358901876736, "n": 1}}, {"name": "5", "training_labels": 1, "recall": null, "gain": null}, {"name": "6", "training_labels": 1, "recall": {"metric": "recall", "value": 1.0, "low": 0.2065493117918027, "high": 1.0, "n": 1}, "gain": {"metric": "recall", "value": 0.0, "low": -0.9239358901876736, "high": 0.9239358901876736, "n": 1}}, {"name": "7", "training_labels": 3, "recall": {"metric": "recall", "value": 1.0, "low": 0.3423802239546494, "high": 1.0, "n": 2}, "gain": {"metric": "recall", "value": 0.0, "low": -0.6929519176407553, "high": 0.6929519176407553, "n": 2}}, {"name": "8", "training_labels": 2, "recall": {"metric": "recall", "value": 1.0, "low": 0.2065493117918027, "high": 1.0, "n": 1}, "gain": {"metric": "recall", "value": 0.0, "low": -0.9239358901876736, "high": 0.9239358901876736, "n": 1}}, {"name": "9", "training_labels": 2, "recall": {"metric": "recall", "value": 1.0, "low": 0.2065493117918027, "high": 1.0, "n": 1}, "gain": {"metric": "recall", "value": 0.0, "low": -0.9239358901876736, "high": 0.9239358901876736, "n": 1}}], "confusions": [], "against_random": {"errors": {"verdict": "too few", "message": "Too few labels to compare; it needs about 100 more.", "prioritised": null, "random": null, "difference": null, "labels_needed": 100}, "learning": {"verdict": "too few", "message": "Too few labels to compare; it needs about 80 more.", "prioritised": null, "random": null, "difference": null, "labels_needed": 80}}, "stopping": {"verdict": "can''t tell yet", "message": "Can''t tell yet whether more labels will help.", "gain_per_100": null, "changed": null, "labels": 0}, "second_look": 0}','71114f42933ede83e348613e3e509eb3','cdaa115eda9c57389c6086e05411dac2',14,'["The checks covered, ssim, edges, neighbours, autoencoder wait for 200 labels; there are 14."]','["activations", "classes", "content", "dropout", "embeddings", "images", "layers", "model", "parts", "probs", "reference"]',NULL,NULL,'[13, 5, 23, 6, 9, 39, 24, 43, 27, 4, 42, 17, 46, 49, 2, 12, 48, 40, 50, 32]',40,'{"single": 0.1, "patch": 0.05, "imported": 0.18367409700113058, "recounted": 20, "fast": false}','{"sampling": "Sequential sampling", "model_version": "", "show_collab_predictions": true}');
CREATE TABLE second_looks (
	project_id INTEGER NOT NULL, 
	rank INTEGER NOT NULL, 
	task_id INTEGER NOT NULL, 
	score DOUBLE NOT NULL, 
	label VARCHAR, 
	suggested VARCHAR, 
	reason VARCHAR NOT NULL, 
	PRIMARY KEY (project_id, rank), 
	FOREIGN KEY(project_id) REFERENCES projects (id)
);
CREATE TABLE tasks (
	project_id INTEGER NOT NULL, 
	id INTEGER NOT NULL, 
	votes JSON NOT NULL, 
	answered BOOLEAN NOT NULL, 
	skips INTEGER NOT NULL, 
	cohort INTEGER NOT NULL, 
	fresh BOOLEAN NOT NULL, 
	"key" VARCHAR, 
	problem VARCHAR, 
	tries INTEGER NOT NULL, 
	retry_at DOUBLE NOT NULL, 
	output DOUBLE, 
	released INTEGER, 
	value VARCHAR, 
	PRIMARY KEY (project_id, id), 
	FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "tasks" VALUES(1,1,'[]',0,0,0,1,'8fb2d7790ebc037833d509894c884e01',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARUlEQVR4nAXBQRGAIAAAsB3nHxpoA2lCBCMZgQwm0AbQwCMBRnBDaWcEbdZZLPYtj5SvIPWhE6SHRPBlMX9Y31JvcLSKH6APEeuUeJiVAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,2,'[]',0,0,0,1,'549d4ebe6f2b1a03bea71efb8104bb8d',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAPUlEQVR4nDXKMRGAMBAAsNwbQAISWgnvAClYqwMkgBOogmfg2DIEjnMj8PQkaOmC/a5awVLVvkP/gWAOyQvvfAxPU0zLiAAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,3,'[{"label": "2", "annotator": 1, "ground_truth": false, "at": 1798195675.025079}]',1,0,0,1,'a36af1b3db62a962191acea85add23dc',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARElEQVR4nC3KMRGAMBAAsBwGagEHSEACOEAKEoqTSkBC6wAJL+EZYMsQWOMGS8bDxD6uGZQjGpSzR4GauX23Z7afLasXppAUZWOUFSEAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,4,'[]',0,0,0,1,'6109dd938bfa3c966732fa9e74d2cf3e',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARklEQVR4nDXGMRGAIAAAwD/OHRpoE2hiBM8EVLCBFWxABCpoAozg5E+PbfQIta8jwxx7R/Ck5Y5AbO3fWQVqLiWZeA/X7gNUCQ+kPqCr7QAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,5,'[]',0,0,0,1,'8d7ad577691558dcd60da687ffad1d24',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQ0lEQVR4nCXG0RSAMBQA0HsSGMJDCGEIITSDEEIIYQihNIQMhvD66H5dKDcWtPGntDcCjuk6sWWXO+rMJwtYZwciKx8ETxBbDLDKQQAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,6,'[]',0,0,0,1,'3cefd2ad5045b658c113fc5397a14770',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQElEQVR4nCXBQRGAIBAAwB3Gv0awCRGMQhQjEAVtYAOIgAnOh7to1a9HdBLTvFaJYXtekEsUC252OHKLDGdE5QOrNhM3MmWoXAAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,7,'[{"label": "6", "annotator": 1, "ground_truth": false, "at": 1798195670.138019}]',1,0,0,1,'f32eb657b4cfeb2801038a4611aecf4f',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQ0lEQVR4nC3JURFAQBQAwJ0rQAMRLgpNRBBBBQ1EEOFFoIFr8Hycv51ZuAKYc+uIrB13QGFs6/RXZFU4PG2BYX/P6gMwIhGPQQL4kgAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,8,'[{"label": "7", "annotator": 1, "ground_truth": false, "at": 1798195673.716896}]',1,0,0,1,'4855109f1fb64670806008f48649f733',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARUlEQVR4nCXGQRVAMAAA0M9znwZE0IAGNLEGIsggAU2myUjAYaf/K9Z2GZ6+xhOv+wVbChrjJFoOujPnEfjm4p5DSZrhB4Y6EAlqM+StAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,9,'[]',0,0,0,1,'465f07dcd76a7c37c8675cfe2b7ccfb3',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAR0lEQVR4nCXIURlAMBgAwKPAIowENNgn2SKIIIIINKDBNBDh9+AeD2uriY5j8Cx67nOcC0xxtAwlIv9RtysjvWmKCnu8e/IBoP8UthpLPucAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,10,'[{"label": "9", "annotator": 1, "ground_truth": false, "at": 1798195675.477553}]',1,0,0,1,'976079107d6f6590aac860b69a28c72b',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQUlEQVR4nCXKQRGAIBAAwB3HPzYgAhG0IVGMgA0ggg3QBOfDfS/OBuSI6Kw2131AitQmi3c8QwZFPf9f5w619cIHzQgTMcdi1iIAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,11,'[{"label": "0", "annotator": 1, "ground_truth": false, "at": 1798195669.657182}]',1,0,0,1,'cef1a6c5f645b5c32cc1c3f927f5b9a0',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nAXBURVAMAAAwOP5nwYiWCNPEhEWYRpMAxFoQANrMHcI6SugtO1ZMLUsJYNqV+lFoHcbQzx0nF4rhHzN/KMmELczJETwAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,12,'[]',0,0,0,1,'a6e9db726e3e59ef0f3658ce2194a1cd',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAOklEQVR4nC3KQRGAMAwAsFwNVAJ1hESkIGE4GA6Yg/KAby5gjgR79wZmn4Q8CkLV7fKfh8CyPsnR6QUuiA+UgjLUAwAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,13,'[]',0,0,0,1,'c3a1d30ed957548459169662e4de0134',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQElEQVR4nGNgYPDfz8/AwMDAwPD+fj6EcZ5/PwMDAxOD/IWPChAReYb/UEXx7yF0///3/fXyLAwMCxQuBHw4AADxuhCzaCgiGQAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,14,'[{"label": "3", "annotator": 1, "ground_truth": false, "at": 1798195672.825588}]',1,0,0,1,'031178e47d330dd039642658912b118f',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAASElEQVR4nDXGQRVAMAAA0M9ztwbTYBFo4EmggiZE0GCqSDANJoKTf/rEvZY96QzTEbb3hrXUBHKJQKzZv1Grn9crDBrxFJ7FB7W5ESN4vrNRAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,15,'[{"label": "4", "annotator": 1, "ground_truth": false, "at": 1798195674.157207}]',1,0,0,1,'6416cd84afbac0d865f1e5d51c346fe9',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nCXKMRGAMBAAsBwG3gIOkIAVHFRCpVQCUqiDSngJz9AtQ6BngFhfBIy88kWrFtUdTs80ESNr2bvGxsibH6u1EzWbVlBZAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,16,'[]',0,0,0,1,'ff18874505da5a74036433b275bbbfe1',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nAXBURGAIBQAsHHnPxHABEYgAjaiig2MYARsYAQiPDf6MyMK7lijwfjujI1a350kn64E9Dgg9zVBW1HwA9rJEY10pnA4AAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,17,'[]',0,0,0,1,'63021bff08060d8348e9cefaac88a21d',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nAXBARVAMBQAwKOANdiTYBU0oIEIiyACTUQRgQYjwXcHWxvoMb0fKFGBNTJ6kueadbR0WEaUe8+RobY4/QdNELKWdb3gAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,18,'[{"label": "7", "annotator": 1, "ground_truth": false, "at": 1798195676.802958}]',1,0,0,1,'dac44df55c0ba7d3866aea20d7d753b3',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAPklEQVR4nAXBARGAIBAAsB0F0ATagChGIgpRoAE2wAZEeDfkuhuUudciud9zfKA8u10QEdGRa1+1gDaRcAz8JzsUa0T0LAsAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,19,'[{"label": "8", "annotator": 1, "ground_truth": false, "at": 1798195675.927951}]',1,0,0,1,'2798f399728c63ef62d7933d42e32336',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAR0lEQVR4nCXIURVAMAAAwHsrsDUgggYiqKCBKCIsAg2mwSKYBmvAh797h7zVnUCf+joInKldD8Q3R1Dq7EcsCGJL4z/HveADl4cQVa5rrZ8AAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,20,'[{"label": "9", "annotator": 1, "ground_truth": false, "at": 1798195668.754337}]',1,0,0,1,'12adc2b07de96beaa4390871d1def6b0',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQ0lEQVR4nGNgYIi/b8/AwMDAwLD+/3wIo/7+f3kGBkYGBv4NDB8CGaCy+lCG/3oGFgYGfgMGhQB5BgaG/P//z6/nBwD/sw7w9x3ZXQAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,21,'[]',0,0,0,1,'c516c2e23806a53657de1eef08307932',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARklEQVR4nCXGQRVAQBQAwHme+26DjSDCVtBEBBqooAENNsJGIIIG38GcBlM/F3BGREGNPd1/iAKRtNXAu8mPkWOWLyitVz70qxNsttkKngAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,22,'[{"label": "1", "annotator": 1, "ground_truth": false, "at": 1798195670.64898}]',1,0,0,1,'b6cb0e0ce543cfa2220e9fa9fcda06b5',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAPElEQVR4nCXGQRGAMAwAsFwNIKE4QMLmCElIqQYUMAdIKA/yCmR3CuzANqoLzu4/jqsfgntZBJaZIOsdPnV+EeFlIl+bAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,23,'[]',0,0,0,1,'93709b18a36cb17efb555859a7d9ce02',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARElEQVR4nCXIQRGAIBAAwCUBNKGCDbCJEYygDYygDYzAmMAIRjgfvHZmsUYDuZ8BHHoFNUcetd3D+jUk3rK7nsQyU6YfCOIOD5voYvEAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,24,'[]',0,0,0,1,'ea0c08f95220f50202383c4cef0fbc7b',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARElEQVR4nCXFMRGAIAAAwPfOHRoQwQhqAm1CBG1gFCMQARsQgQoO/PKEq/S2miz3Z7ODVPO4lwDUY+ypzOR4RtD6m/gBOusOkEF2QrgAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,25,'[{"label": "4", "annotator": 1, "ground_truth": false, "at": 1798195671.985346}]',1,0,0,1,'2b01d284a72317a9bf96a9b698febc53',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAP0lEQVR4nC3GURVAQBQFwDkKiEATFTR4EUTYCCI4EoiwEUQQ5frZ+RrQF6C+GWw5GnhPKVSuJ0zu3WqojPTGDwM8Dm6X5EYtAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,26,'[]',0,0,0,1,'fed422fe9ad8a7e67bc7f20282eb193c',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQElEQVR4nC3GMRGAMBAAsMCxI6E4AAfUEVJ6KKmE4qSHAnDwLGTKQLu8J9aIekDqM4w2GUhPFH8jMbFnyw21F3xg9Q9GMfXbkQAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,27,'[]',0,0,0,1,'4ac48a9b15e776f949eb6ff076e9d38b',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAPklEQVR4nAXBARVAMAAFwHsrMA1oMBE0EYGG00CEaUCD7w71Ho3CuX4fzElDMbkeFItlAy1JdtSRpEPr7zj8i0IVTsSAM6UAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,28,'[{"label": "7", "annotator": 1, "ground_truth": false, "at": 1798195677.226442}]',1,0,0,1,'e445757cdb83fd1cd58da41f3288cb66',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARUlEQVR4nGNgYGCov39fnoGJgYHhwQGBCQwQcH8+AwuDfIKBgMIDBhaGhAYGBoYPEJn17/kZGBgYGPr/50ME9p/nZ2AAACtyDvvY+RmRAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,29,'[{"label": "8", "annotator": 1, "ground_truth": false, "at": 1798195672.406072}]',1,0,0,1,'28375325ac6d662df9e0831b196ced93',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARUlEQVR4nAXBURVAMAAAwHt7/ieCBiYBUTQQQQQRFmEVNFgEGowE3CGXGR2WwfIG7nPqE6itQizfB2Ibj0zwPmkF9muL/Et/ESlULoahAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,30,'[{"label": "9", "annotator": 1, "ground_truth": false, "at": 1798195671.101067}]',1,0,0,1,'54f7016f661356401bb69b6d4811fdd2',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQ0lEQVR4nC3JQRGAIBAAwNWxBzSgAhFoYASjEMEoRpAGapLzob+dWfRzA46IxIyhgjXi+k6K8qvvJkptOeeF2tzjeQEwbw+4OoKeFAAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,31,'[]',0,0,0,1,'ab473c35b470fb0daaa50a8124be85d1',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARElEQVR4nCXGQRWAIBQAsD0LEEEbEAGaGMFIRiCCEbQBmkAafA/uNOy9ZShxrj2hxKxtJtVj3CZQx5+0XCiR2gtaHJkPwOQS3x8MEhkAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,32,'[]',0,0,0,1,'53db88cd0b988dea3bd8ce2ca5fdbb71',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQ0lEQVR4nGNgYJA/X8/AwMDAwBD//388AwMTA8OHDxcCIEL5/98zQMF9fSgjfz0DIwMDg74AwwEFFgYG+QMPBC4wAABCAg94MUEc+QAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,33,'[]',0,0,0,1,'eab3573af07b42acf9a3526950ddb382',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAR0lEQVR4nCXJMRWAIBQAwBvctQERjEAEIhiFCEYwAhGMgDawARG+A9u9d6QeEQ0lrpJXi83zvXBGxAF7zW0A6z2R+6wUo+IHjo4W5aNqc1QAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,34,'[]',0,0,0,1,'76e8e808c2da5c309fbceee9a4bfc491',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nAXBURGAIBQAsJ3nPzYhAhGIQBQq2MgjAUSgARGeG23W3hN6RERz2961B1rEqaDU83Ex9rMg9XkylDgZP8ovGHtx89djAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,35,'[{"label": "6", "annotator": 1, "ground_truth": false, "at": 1798195671.538859}]',1,0,0,1,'d412e3cc27816c123d028d2a9133557e',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nDXKQRGAIAAAsB0FoAE00CZUMIIRbEQUI4gJsAE+PN8b1CuDeDagzoxAetZPxhwtClLvJR2Cey9b+vdYvPyQD/UPwI8eAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,36,'[{"label": "5", "annotator": 1, "ground_truth": false, "at": 1798195669.224455}]',1,0,0,1,'a38ae7370fbee3687f0a873ae10f16f1',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQ0lEQVR4nAXBARVAMBQAwKPAIvwIiyCCCiJoQgNPEw1oMBIswnc3qNfuPTFl5h2ouQWIzF4ZfevyLEBpB5hbDyi9FfxInhTbb/B2XwAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,37,'[]',0,0,0,1,'c3174de7ffee0f73352b588197c77c27',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARElEQVR4nAXBQRGAIAAAsB3nHxpoA21kBKMYgQgawQZEwAZgAtyw1zyD1kpbMY+snILu1h/B55WSSezL5oZx1QyOcUV+JmwVg/NOXswAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,38,'[]',0,0,0,1,'6d65a12ff16f242e9975016e285b0aaf',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARElEQVR4nCXKQRVAQBQAwJFgI3gaaLAarAYbQQQRRBDpa7ARRPgO5jyIu4CW4wA1zwHmkdlBqVf8i+gm2vps+4KIN8MHhdoTVml1/OIAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,39,'[]',0,0,0,1,'9d11215903cf1f4f67d75e4edb535765',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARUlEQVR4nAXBARFAMAAAwL8VUEEDGtAACRZhIq0BDWgwDYhAgvlHSqUOUEo8ksC1jm8WeE7Lh+6uEMx5nxCc7dODZqsRPx7SFBlrrbCWAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,40,'[]',0,0,0,1,'1844456aaf510710856c896186c97c03',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAASElEQVR4nC3B0RSAMAAAwHsTKIMQCmEGDWEGIYQwhBBSyGAZDKEZ1E93DOWtG0FO8U4EfUy5g3Juze+ZBHBFwVz3delQWj0GH42rEgV5lRBdAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,41,'[{"label": "8", "annotator": 1, "ground_truth": false, "at": 1798195673.264744}]',1,0,0,1,'e3f745cbedf6901c296a3e87dea47d8d',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nAXBARVAMBQAwHu/wEQQQYOJogGNFmEa0MAarAIJ5g61XJlgWtqdBKfZB2n0DMp4EKzHuxOyZoNU+5X5AVITEKf3k3KZAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,42,'[]',0,0,0,1,'b9cc6f4fb49fca6998f09e3877e2f3e0',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nCXK0RiAMAAGwPsSKIMhhDCUUEIYQghDKIMQhjCEv4fu+aDNFdTcwByl76hpNRda+psCLRl/OnOwYPPwAed4FEWb+4TcAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,43,'[]',0,0,0,1,'6228725d41c8de6d3392cbdd06c0e463',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAPUlEQVR4nDXKQRGAIBAAwJ0rgA0wCg2wmRWMYAOMYJRrgA/G3z4WjA7UOQjKJQn1bgstj3zWKfMksNl/vHzgqAxxDKW+pwAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,44,'[{"label": "7", "annotator": 1, "ground_truth": false, "at": 1798195674.60273}]',1,0,0,1,'6bb88318d293bc8b16538bb45afee85f',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQ0lEQVR4nGNgYGDof7+fgYGJgcH+QYMCAxSc12dgYbAP+KDA8ICBgcH+//v//+MhMvf1IXT/fgYGBiYGBgaFDQwMDABMWA84J0kumQAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,45,'[{"label": "7", "annotator": 1, "ground_truth": false, "at": 1798195676.355849}]',1,0,0,1,'31bada1bc1faa9e79cae4a8ad419be71',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQUlEQVR4nCXKQRWAIAAFsD0LGMEI2ESbEAEbGEEbEMUoRPgeuO0w3EkOi/V8LztQU1BaH+loyegFttQ5WtaJ74EfHO0T9truokYAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,46,'[]',0,0,0,1,'05e6a9634fef0fee4977d47c3a100280',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQklEQVR4nC3IQRGAIAAAsJ1nDyvYQBoQgShEIAoRiCANtAE2wIf+dkOZZwIpzgnkEVnQn/sbZWy/arNyhD10qFfLvIPpEWLUuCx0AAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,47,'[]',0,0,0,1,'21935dde63e9baa8d961c75ca1a722af',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQElEQVR4nCXLMRGAMBAAsAzdi4NKKQ6QgASkAU7q4A8F4OAZuifUtwMtM6MpVtewPMXHuMEZUafa8gB75nwRHT/Q9BNUo/oCKQAAAABJRU5ErkJggg==');
INSERT INTO "tasks" VALUES(1,48,'[]',0,0,0,1,'57913e189eaba4493e0da2ab05f79a21',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAQUlEQVR4nDXJUQ2AIBQAwBsFrEADIxjFCEYhAhGsQANpIBFs8Phg/t12sN0FuOIBxxuFpLbuW7XHSQJ5If/oozEBHKcNu1xNmKUAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,49,'[]',0,0,0,1,'a9bf25ec25ddd46f9dc3b59ae147504f',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARUlEQVR4nAXBgRCAMAAAwL8RzKAMhlAGIQwlhQyGsAxCCGEz2AzqH8t4EyijDkhfVgii1XUK9n6LBHfs5oRWcztge0bmB5/EE3EpmZuUAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,50,'[]',0,0,0,1,'2f6215b8af8668776991bd275b7a7943',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARElEQVR4nAXBARFAMAAAwL8VsAarIIImRNBgGkwjEbYGSDAS8I+h14HAEuMK+SipJsHTtnufBJdXG6En+YDS6zeDemZ+qtIUk3s766kAAAAASUVORK5CYII=');
INSERT INTO "tasks" VALUES(1,51,'[]',0,0,0,1,'8fb2d7790ebc037833d509894c884e01',NULL,0,0.0,NULL,0,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAARUlEQVR4nAXBQRGAIAAAsB3nHxpoA2lCBCMZgQwm0AbQwCMBRnBDaWcEbdZZLPYtj5SvIPWhE6SHRPBlMX9Y31JvcLSKH6APEeuUeJiVAAAAAElFTkSuQmCC');
INSERT INTO "tasks" VALUES(1,52,'[]',0,0,0,1,'549d4ebe6f2b1a03bea71efb8104bb8d',NULL,0,0.0,NULL,NULL,'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAPUlEQVR4nDXKMRGAMBAAsNwbQAISWgnvAClYqwMkgBOogmfg2DIEjnMj8PQkaOmC/a5awVLVvkP/gWAOyQvvfAxPU0zLiAAAAABJRU5ErkJggg==');
CREATE INDEX ix_cycles_project_id ON cycles (project_id);
CREATE INDEX ix_ledger_project_id ON ledger (project_id);
CREATE INDEX ix_ledger_task ON ledger (project_id, task_id);
CREATE INDEX ix_models_project_id ON models (project_id);
CREATE INDEX ix_places_flag ON places (project_id, flag, place);
CREATE INDEX ix_places_order ON places (project_id, place);
CREATE INDEX ix_tasks_answered ON tasks (project_id, answered);
CREATE INDEX ix_tasks_key ON tasks (project_id, "key");
CREATE INDEX ix_tasks_skips ON tasks (project_id, skips);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('models',1);
COMMIT;
