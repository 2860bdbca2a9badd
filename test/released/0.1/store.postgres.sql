CREATE TABLE public.activity_verdicts (
    network text NOT NULL COLLATE pg_catalog."C",
    start_ledger bigint NOT NULL,
    end_ledger bigint NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    read_start bigint NOT NULL,
    read_end bigint NOT NULL,
    verdict text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.backfill_checkpoints (
    run text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    start_ledger bigint NOT NULL,
    end_ledger bigint NOT NULL,
    last_ledger bigint NOT NULL,
    hash text COLLATE pg_catalog."C"
);
CREATE TABLE public.backfill_machines (
    holder text NOT NULL COLLATE pg_catalog."C",
    alive_until bigint NOT NULL
);
CREATE TABLE public.backstops (
    seq bigint NOT NULL,
    subscription_id text NOT NULL COLLATE pg_catalog."C",
    worker_id text NOT NULL COLLATE pg_catalog."C",
    grace_ledgers bigint NOT NULL,
    created_at bigint NOT NULL,
    cancelled_at bigint
);
CREATE SEQUENCE public.backstops_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.backstops_seq_seq OWNED BY public.backstops.seq;
CREATE TABLE public.breaker_events (
    seq bigint NOT NULL,
    worker_id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    operator text COLLATE pg_catalog."C",
    at_unix bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.breaker_events_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.breaker_events_seq_seq OWNED BY public.breaker_events.seq;
CREATE TABLE public.breakers (
    seq bigint NOT NULL,
    worker_id text NOT NULL COLLATE pg_catalog."C",
    consecutive_trips bigint NOT NULL,
    opened_at_ledger bigint,
    last_trip_ledger bigint NOT NULL,
    last_trip text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.breakers_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.breakers_seq_seq OWNED BY public.breakers.seq;
CREATE TABLE public.claims (
    seq bigint NOT NULL,
    network text NOT NULL COLLATE pg_catalog."C",
    worker_id text NOT NULL COLLATE pg_catalog."C",
    lane text NOT NULL COLLATE pg_catalog."C",
    window_id text NOT NULL COLLATE pg_catalog."C",
    operator text NOT NULL COLLATE pg_catalog."C",
    source_account text NOT NULL COLLATE pg_catalog."C",
    subscription_id text COLLATE pg_catalog."C",
    lease_until bigint NOT NULL,
    submission bigint
);
CREATE SEQUENCE public.claims_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.claims_seq_seq OWNED BY public.claims.seq;
CREATE TABLE public.contract_specs (
    network text NOT NULL COLLATE pg_catalog."C",
    contract_id text NOT NULL COLLATE pg_catalog."C",
    wasm_hash text COLLATE pg_catalog."C",
    ledger bigint NOT NULL,
    input text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.deliveries (
    seq bigint NOT NULL,
    message_id text NOT NULL COLLATE pg_catalog."C",
    stream text NOT NULL COLLATE pg_catalog."C",
    sink text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    attempts bigint DEFAULT 0 NOT NULL,
    error text COLLATE pg_catalog."C",
    updated_at bigint NOT NULL
);
CREATE SEQUENCE public.deliveries_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.deliveries_seq_seq OWNED BY public.deliveries.seq;
CREATE TABLE public.gaps (
    seq bigint NOT NULL,
    network text NOT NULL COLLATE pg_catalog."C",
    from_ledger bigint NOT NULL,
    to_ledger bigint NOT NULL,
    reason text NOT NULL COLLATE pg_catalog."C",
    recorded_at bigint NOT NULL
);
CREATE SEQUENCE public.gaps_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.gaps_seq_seq OWNED BY public.gaps.seq;
CREATE TABLE public.interventions (
    seq bigint NOT NULL,
    subscription_id text NOT NULL COLLATE pg_catalog."C",
    window_id text NOT NULL COLLATE pg_catalog."C",
    worker_id text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.interventions_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.interventions_seq_seq OWNED BY public.interventions.seq;
CREATE TABLE public.lanes (
    stream text NOT NULL COLLATE pg_catalog."C",
    sink text NOT NULL COLLATE pg_catalog."C",
    pending bigint DEFAULT 0 NOT NULL,
    dead bigint DEFAULT 0 NOT NULL,
    holder text COLLATE pg_catalog."C",
    due_at bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.messages (
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    stream text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.messages_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.messages_seq_seq OWNED BY public.messages.seq;
CREATE TABLE public.migrations (
    number bigint NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE public.resources (
    seq bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.resources_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.resources_seq_seq OWNED BY public.resources.seq;
CREATE TABLE public.sources (
    network text NOT NULL COLLATE pg_catalog."C",
    passphrase text NOT NULL COLLATE pg_catalog."C",
    cursor bigint NOT NULL,
    tip bigint NOT NULL,
    problem text COLLATE pg_catalog."C",
    paused bigint DEFAULT 0 NOT NULL,
    commands bigint DEFAULT 0 NOT NULL,
    gaps bigint DEFAULT 0 NOT NULL,
    holder text COLLATE pg_catalog."C",
    fence bigint DEFAULT 0 NOT NULL,
    lease_until bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.submissions (
    seq bigint NOT NULL,
    network text NOT NULL COLLATE pg_catalog."C",
    worker_id text NOT NULL COLLATE pg_catalog."C",
    window_id text NOT NULL COLLATE pg_catalog."C",
    operator text NOT NULL COLLATE pg_catalog."C",
    source_account text NOT NULL COLLATE pg_catalog."C",
    subscription_id text COLLATE pg_catalog."C",
    attempts text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    ledger bigint,
    fee bigint NOT NULL,
    cost bigint NOT NULL,
    day bigint NOT NULL,
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.submissions_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.submissions_seq_seq OWNED BY public.submissions.seq;
CREATE TABLE public.suspensions (
    seq bigint NOT NULL,
    monitor text NOT NULL COLLATE pg_catalog."C",
    sink text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    from_ledger bigint NOT NULL,
    to_ledger bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.suspensions_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.suspensions_seq_seq OWNED BY public.suspensions.seq;
CREATE TABLE public.window_checkpoints (
    worker_id text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    through_ms bigint NOT NULL,
    checkpoint text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.window_excuses (
    window_id text NOT NULL COLLATE pg_catalog."C",
    ledger bigint NOT NULL,
    code bigint NOT NULL,
    reason text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.window_verdicts (
    seq bigint NOT NULL,
    window_id text NOT NULL COLLATE pg_catalog."C",
    worker_id text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    operator text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    condition_ledger bigint NOT NULL,
    settled_ledger bigint,
    condition_ms bigint NOT NULL,
    verdict text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.window_verdicts_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.window_verdicts_seq_seq OWNED BY public.window_verdicts.seq;
CREATE TABLE public.windows (
    seq bigint NOT NULL,
    window_id text NOT NULL COLLATE pg_catalog."C",
    worker_id text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    lane text NOT NULL COLLATE pg_catalog."C",
    condition_ledger bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    doubted bigint NOT NULL,
    tries text NOT NULL COLLATE pg_catalog."C",
    landed text COLLATE pg_catalog."C",
    excused bigint,
    settled_ledger bigint,
    settlement text COLLATE pg_catalog."C",
    resolution text COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.windows_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.windows_seq_seq OWNED BY public.windows.seq;
CREATE TABLE public.workers (
    worker_id text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    owned bigint NOT NULL,
    version bigint NOT NULL,
    revisions text NOT NULL COLLATE pg_catalog."C",
    "position" text NOT NULL COLLATE pg_catalog."C",
    landed_ledger bigint NOT NULL,
    cleared_ledger bigint NOT NULL,
    swept_ledger bigint NOT NULL
);
CREATE TABLE public.write_probes (
    padding text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.backstops ALTER COLUMN seq SET DEFAULT nextval('public.backstops_seq_seq'::regclass);
ALTER TABLE ONLY public.breaker_events ALTER COLUMN seq SET DEFAULT nextval('public.breaker_events_seq_seq'::regclass);
ALTER TABLE ONLY public.breakers ALTER COLUMN seq SET DEFAULT nextval('public.breakers_seq_seq'::regclass);
ALTER TABLE ONLY public.claims ALTER COLUMN seq SET DEFAULT nextval('public.claims_seq_seq'::regclass);
ALTER TABLE ONLY public.deliveries ALTER COLUMN seq SET DEFAULT nextval('public.deliveries_seq_seq'::regclass);
ALTER TABLE ONLY public.gaps ALTER COLUMN seq SET DEFAULT nextval('public.gaps_seq_seq'::regclass);
ALTER TABLE ONLY public.interventions ALTER COLUMN seq SET DEFAULT nextval('public.interventions_seq_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN seq SET DEFAULT nextval('public.messages_seq_seq'::regclass);
ALTER TABLE ONLY public.resources ALTER COLUMN seq SET DEFAULT nextval('public.resources_seq_seq'::regclass);
ALTER TABLE ONLY public.submissions ALTER COLUMN seq SET DEFAULT nextval('public.submissions_seq_seq'::regclass);
ALTER TABLE ONLY public.suspensions ALTER COLUMN seq SET DEFAULT nextval('public.suspensions_seq_seq'::regclass);
ALTER TABLE ONLY public.window_verdicts ALTER COLUMN seq SET DEFAULT nextval('public.window_verdicts_seq_seq'::regclass);
ALTER TABLE ONLY public.windows ALTER COLUMN seq SET DEFAULT nextval('public.windows_seq_seq'::regclass);
INSERT INTO public.activity_verdicts VALUES ('Standalone Network ; February 2017', 1000, 1010, 'GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI', 1000, 1010, '{"subject":"GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI","window":{"startLedger":1000,"endLedger":1010},"metrics":{"counts":{"burn":0,"clawback":0,"fee":1,"mint":0,"payment_received":0,"payment_self":0,"payment_sent":1,"set_authorized":0},"distinctCounterparties":1,"eventCount":2,"firstLedger":1001,"lastLedger":1001,"setAuthorizedFalse":0,"setAuthorizedTrue":0,"volumeByAsset":{"native":"-12500100"}},"fingerprint":"74eced0e304a1f2f63b020cd93278aa3b3346d0b5c51125facb8e31faacf297f","source":"backfill"}');
INSERT INTO public.activity_verdicts VALUES ('Standalone Network ; February 2017', 1010, 1020, 'GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI', 1010, 1020, '{"subject":"GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI","window":{"startLedger":1010,"endLedger":1020},"metrics":{"counts":{"burn":0,"clawback":0,"fee":2,"mint":0,"payment_received":0,"payment_self":0,"payment_sent":1,"set_authorized":0},"distinctCounterparties":1,"eventCount":3,"firstLedger":1012,"lastLedger":1014,"setAuthorizedFalse":0,"setAuthorizedTrue":0,"volumeByAsset":{"USD:GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP":"-700","native":"-13650"}},"fingerprint":"bd16966e1c4d83ca260b2a8f923803f2a1ab9dd3971a27919331e382f8897cde","source":"backfill"}');
INSERT INTO public.activity_verdicts VALUES ('Standalone Network ; February 2017', 1020, 1030, 'GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI', 1020, 1030, '{"subject":"GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI","window":{"startLedger":1020,"endLedger":1030},"metrics":{"counts":{"burn":0,"clawback":0,"fee":0,"mint":0,"payment_received":1,"payment_self":0,"payment_sent":0,"set_authorized":0},"distinctCounterparties":1,"eventCount":1,"firstLedger":1026,"lastLedger":1026,"setAuthorizedFalse":0,"setAuthorizedTrue":0,"volumeByAsset":{"native":"42"}},"fingerprint":"09ee4660a33652ce488f9cd99955f5f4d2758d493d9d157cfc4a73b628e9ccd9","source":"backfill"}');
INSERT INTO public.activity_verdicts VALUES ('Standalone Network ; February 2017', 1000, 1020, 'GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI', 1000, 1020, '{"subject":"GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI","window":{"startLedger":1000,"endLedger":1020},"metrics":{"counts":{"burn":0,"clawback":0,"fee":3,"mint":0,"payment_received":0,"payment_self":0,"payment_sent":2,"set_authorized":0},"distinctCounterparties":1,"eventCount":5,"firstLedger":1001,"lastLedger":1014,"setAuthorizedFalse":0,"setAuthorizedTrue":0,"volumeByAsset":{"USD:GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP":"-700","native":"-12513750"}},"fingerprint":"06b4d290880a7a4cf5922da81880f9d41c48c330906a2c7ce21a8a23b4ba71ae","source":"backfill"}');
INSERT INTO public.backfill_checkpoints VALUES ('', 'a1e733125389894d39b21d82b74f30ae936d58b452acca9727f8f32d3de074b0', 1000, 1035, 1034, 'c6586a395d9ff3f127fe648c3f0ffd0487d852d4dd321f23b002a8d1fd50ae06');
INSERT INTO public.backfill_checkpoints VALUES ('backfill:f84af29c476f2dd7c199c732c825217d409c79a4be60e9e543c80d6eee7b012a:20', '389911b7d0a97e5159bb3c2d10453c40a5c771ab58ec9e66a159d593ab924380', 1000, 1020, 1019, NULL);
INSERT INTO public.backfill_machines VALUES ('pool-0e7c78f0bfee04d630', 1798538997543);
INSERT INTO public.backstops VALUES (3, 'dropped', 'neighbour', 1, 1798538976131, 1798538976157);
INSERT INTO public.backstops VALUES (1, 'cover', 'neighbour', 1, 1798538976075, NULL);
INSERT INTO public.breaker_events VALUES (1, 'guarded', 'trip', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 1767225660, '{"kind":"trip","workerId":"guarded","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","ledger":1012,"occurredAtUnix":1767225660,"windowId":"guarded:t:1767225660000","reason":"no-price","message":"The oracle CAL72N7M322J3LMQR3XIMDORFZ53DDEI2CI4Y5FCRS6DCR3AKUBCZE52 has no price for XLM","opened":true}');
INSERT INTO public.breaker_events VALUES (2, 'guarded', 'reenable', NULL, 1798538986, '{"kind":"reenable","workerId":"guarded","reenabledBy":"on-call","reenabledAtUnix":1798538986,"rationale":"The feeds should be back"}');
INSERT INTO public.breaker_events VALUES (3, 'guarded', 'trip', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 1767225720, '{"kind":"trip","workerId":"guarded","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","ledger":1024,"occurredAtUnix":1767225720,"windowId":"guarded:t:1767225720000","reason":"no-price","message":"The oracle CAL72N7M322J3LMQR3XIMDORFZ53DDEI2CI4Y5FCRS6DCR3AKUBCZE52 has no price for XLM","opened":true}');
INSERT INTO public.breakers VALUES (1, 'guarded', 1, 1024, 1024, '{"ledger":1024,"occurredAtUnix":1767225720,"windowId":"guarded:t:1767225720000","message":"The oracle CAL72N7M322J3LMQR3XIMDORFZ53DDEI2CI4Y5FCRS6DCR3AKUBCZE52 has no price for XLM"}');
INSERT INTO public.claims VALUES (21, 'local', 'payroll', 'd398aba8706df644773f879ec83cd513', 'payroll:t:1767225770000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, 0, 9);
INSERT INTO public.contract_specs VALUES ('local', 'CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7', '3b07307b6e9935dc38459d82d381d2fb0d41fc6f04806cf7fa40490b54bd8e50', 1000, '[{"function_v0":{"name":"place","doc":"","inputs":[{"name":"order","doc":"","type":"u64"},{"name":"amount","doc":"","type":"i128"}],"outputs":[]}},{"function_v0":{"name":"settle","doc":"","inputs":[{"name":"order","doc":"","type":"u64"}],"outputs":[]}},{"function_v0":{"name":"needs_sweep","doc":"","inputs":[],"outputs":["bool"]}},{"function_v0":{"name":"sweep","doc":"","inputs":[],"outputs":[]}},{"function_v0":{"name":"pay","doc":"","inputs":[],"outputs":[]}},{"function_v0":{"name":"close_day","doc":"","inputs":[],"outputs":[]}},{"function_v0":{"name":"rebalance","doc":"","inputs":[],"outputs":[]}},{"function_v0":{"name":"harvest","doc":"","inputs":[],"outputs":[]}},{"function_v0":{"name":"audit","doc":"","inputs":[],"outputs":[]}},{"function_v0":{"name":"reopen","doc":"","inputs":[],"outputs":[]}},{"udt_error_enum_v0":{"name":"Error","doc":"","lib":"","cases":[{"name":"Closed","doc":"","value":7}]}},{"event_v0":{"name":"Placed","doc":"","lib":"","prefix_topics":["placed"],"params":[{"name":"order","doc":"","type":"u64","location":"topic_list"},{"name":"amount","doc":"","type":"i128","location":"data"}],"data_format":"map"}}]');
INSERT INTO public.deliveries VALUES (2, 'msg_7cfdc63e97843a53d4b487a85542caa1', 'placed', 'refusing', 'dead', 1, 'HTTP 400', 1798538978412);
INSERT INTO public.deliveries VALUES (1, 'msg_7cfdc63e97843a53d4b487a85542caa1', 'placed', 'accepting', 'delivered', 0, NULL, 1798538978431);
INSERT INTO public.deliveries VALUES (3, 'msg_7cfdc63e97843a53d4b487a85542caa1', 'placed', 'away', 'pending', 4, 'HTTP 503', 1798538985957);
INSERT INTO public.deliveries VALUES (4, 'msg_41291c38d3d0506981343f6a03c8e3c5', 'placed', 'accepting', 'delivered', 0, NULL, 1798538987540);
INSERT INTO public.deliveries VALUES (5, 'msg_3ab1a38b8c1ea7de0dcf0a908faa41f3', 'worker:payroll', 'accepting', 'delivered', 0, NULL, 1798538989029);
INSERT INTO public.gaps VALUES (1, 'local', 1001, 1004, 'history', 1798538974238);
INSERT INTO public.interventions VALUES (1, 'cover', 'neighbour:t:1767225665000', 'neighbour', '{"windowId":"neighbour:t:1767225665000","workerId":"neighbour","subscriptionId":"cover","cause":"primary-missed","verdict":{"status":"missed"},"decidedAtLedger":1016,"primaryDeadlineLedger":1014,"graceLedgers":1,"result":{"status":"submitted","hash":"7ea09a4b75f447f0dca43b7c3e987c86a14976b0df6e63af7448e0b8cd7b1828","ledger":1017}}', 1798538981288);
INSERT INTO public.lanes VALUES ('placed', 'refusing', 0, 1, NULL, 1798538978417);
INSERT INTO public.lanes VALUES ('placed', 'away', 1, 0, NULL, 1798538993958);
INSERT INTO public.lanes VALUES ('placed', 'accepting', 0, 0, NULL, 1798538987541);
INSERT INTO public.lanes VALUES ('worker:payroll', 'accepting', 0, 0, NULL, 1798538989032);
INSERT INTO public.messages VALUES (1, 'msg_550276a959dcfb7de4277f7369a5688c', 'network:local', 'source.gap', 'local', '{"type":"source.gap","timestamp":"2026-12-29T10:09:34.214Z","data":{"network":"local","from":1001,"to":1004,"message":"Ledgers 1001 to 1004 of local were skipped: the endpoints no longer have them"}}', 1798538974222);
INSERT INTO public.messages VALUES (2, 'msg_4ca8bdbe630470d5eb6e132072ea8049', 'worker:audit', 'worker.unknown', 'local', '{"type":"worker.unknown","timestamp":"2026-12-29T10:09:34.247Z","data":{"windowId":"audit:t:1767225610000","network":"local","worker":"audit","message":"No history tells whether audit:t:1767225610000 was settled. Look it up, then run `sidereal claims resolve`."}}', 1798538974251);
INSERT INTO public.messages VALUES (3, 'msg_5d733f2f3a13bc9be7997e397b69da1d', 'worker:reopen', 'worker.rejected', 'local', '{"type":"worker.rejected","timestamp":"2026-12-29T10:09:36.350Z","data":{"windowId":"reopen:t:1767225645000","network":"local","worker":"reopen","message":"reopen:t:1767225645000: The contract refused with Error(Contract, #7): Closed"}}', 1798538976352);
INSERT INTO public.messages VALUES (4, 'msg_7cfdc63e97843a53d4b487a85542caa1', 'placed', 'monitor.match', 'local', '{"type":"monitor.match","timestamp":"2026-01-01T00:01:00.000Z","data":{"monitor":"placed","occurrence":{"id":"0000004346506907648-0000000000","kind":"event","name":"placed","schema":"Placed","address":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","args":{"order":"1","amount":"1180591620717411303424"},"block":{"number":1012,"timestamp":1767225660},"tx":{"hash":"649d9cdaccefed689ed573fb3b56bc6d52eca4196cf10b8665d071e7dbafa5cb","status":"SUCCESS"}}}}', 1798538978367);
INSERT INTO public.messages VALUES (5, 'msg_9e11e407d24e29bca223c6d46f233489', 'worker:guarded', 'worker.breaker_opened', 'local', '{"type":"worker.breaker_opened","timestamp":"2026-12-29T10:09:38.464Z","data":{"ledger":1012,"consecutiveTrips":1,"network":"local","worker":"guarded","message":"Worker guarded is stopped until someone re-enables its breaker. The oracle CAL72N7M322J3LMQR3XIMDORFZ53DDEI2CI4Y5FCRS6DCR3AKUBCZE52 has no price for XLM"}}', 1798538978466);
INSERT INTO public.messages VALUES (6, 'msg_e60f7655f156aa2381885e03e9cf4df0', 'worker:reopen', 'worker.missed', 'local', '{"type":"worker.missed","timestamp":"2026-12-29T10:09:39.128Z","data":{"windowId":"reopen:t:1767225645000","conditionLedger":1009,"deadlineLedger":1011,"network":"local","worker":"reopen","message":"Worker reopen missed window reopen:t:1767225645000, due by ledger 1011: no call came before its grace ended"}}', 1798538979137);
INSERT INTO public.messages VALUES (7, 'msg_68bba0f4f17b84c367fbc5cc5bbed4c6', 'payments', 'monitor.match', 'local', '{"type":"monitor.match","timestamp":"2026-01-01T00:01:10.000Z","data":{"monitor":"payments","occurrence":{"id":"0000004355096842240-op","kind":"operation","name":"Payment","schema":"Payment","address":"GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI","args":{"destination":"MDLUPG7KRKNV4T3GNBSKXNNMJY5JTITAAGSIFUJWC6UCQGRQ7E6XX7777777777774UD6","asset":"USD:GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP","amount":"700"},"block":{"number":1014,"timestamp":1767225670},"tx":{"hash":"aca2bfb53ce6d006157cfcbef8bce79d7270f6e8ad5bf02a60f83909e9b24f67","status":"SUCCESS","source":"GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI","feeSource":"GBQGNZ3HTHEGINPXTNSVILG7ZWG7QDO6IMZLVKCMMB5XK6BXGNT5RUBI","memo":{"type":"text","value":"café ''n'' \\ rent"}}}}}', 1798538979896);
INSERT INTO public.messages VALUES (8, 'msg_015d20bd573ac9626268fd18f862fb97', 'worker:neighbour', 'worker.missed', 'local', '{"type":"worker.missed","timestamp":"2026-12-29T10:09:40.546Z","data":{"windowId":"neighbour:t:1767225665000","conditionLedger":1013,"deadlineLedger":1014,"network":"local","worker":"neighbour","message":"Worker neighbour missed window neighbour:t:1767225665000, due by ledger 1014: no call came before its grace ended"}}', 1798538980556);
INSERT INTO public.messages VALUES (9, 'msg_8e94d00183f888e6bc044d047061ab82', 'worker:guarded', 'worker.missed', 'local', '{"type":"worker.missed","timestamp":"2026-12-29T10:09:41.249Z","data":{"windowId":"guarded:t:1767225660000","conditionLedger":1012,"deadlineLedger":1014,"network":"local","worker":"guarded","message":"Worker guarded missed window guarded:t:1767225660000, due by ledger 1014: no call came before its grace ended"}}', 1798538981255);
INSERT INTO public.messages VALUES (10, 'msg_ea7b7966766a31b8755c2d3252a33d2d', 'worker:neighbour', 'backstop.intervened', 'local', '{"type":"backstop.intervened","timestamp":"2026-12-29T10:09:42.004Z","data":{"windowId":"neighbour:t:1767225665000","subscriptionId":"cover","txHash":"7ea09a4b75f447f0dca43b7c3e987c86a14976b0df6e63af7448e0b8cd7b1828","ledger":1017,"network":"local","worker":"neighbour","message":"neighbour:t:1767225665000 was missed, and the backstop made its call in ledger 1017"}}', 1798538982011);
INSERT INTO public.messages VALUES (12, 'msg_41291c38d3d0506981343f6a03c8e3c5', 'placed', 'monitor.match', 'local', '{"type":"monitor.match","timestamp":"2026-01-01T00:02:00.000Z","data":{"monitor":"placed","occurrence":{"id":"0000004398046515200-0000000000","kind":"event","name":"placed","schema":"Placed","address":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","args":{"order":"18446744073709551615","amount":"100"},"block":{"number":1024,"timestamp":1767225720},"tx":{"hash":"ebe6c5a9e7e3047d9ad1946e35e944156ef8d4a9a2941df20289011fd1dd5d54","status":"SUCCESS"}}}}', 1798538987513);
INSERT INTO public.messages VALUES (13, 'msg_0da8feff2e4253ecb8d37c571f823c1f', 'network:local', 'monitor.suspended', 'local', '{"type":"monitor.suspended","timestamp":"2026-12-29T10:09:47.519Z","data":{"monitor":"placed","sink":"refusing","fromLedger":1024,"network":"local","message":"placed is suspended for refusing from ledger 1024: its backlog is full"}}', 1798538987523);
INSERT INTO public.messages VALUES (14, 'msg_5f4f2a2ae869ba9cd3657c0a4274541f', 'network:local', 'monitor.suspended', 'local', '{"type":"monitor.suspended","timestamp":"2026-12-29T10:09:47.520Z","data":{"monitor":"placed","sink":"away","fromLedger":1024,"network":"local","message":"placed is suspended for away from ledger 1024: its backlog is full"}}', 1798538987523);
INSERT INTO public.messages VALUES (16, 'msg_cc7d0d80ae1e720476d4340b43fbb555', 'worker:guarded', 'worker.breaker_opened', 'local', '{"type":"worker.breaker_opened","timestamp":"2026-12-29T10:09:47.569Z","data":{"ledger":1024,"consecutiveTrips":1,"network":"local","worker":"guarded","message":"Worker guarded is stopped until someone re-enables its breaker. The oracle CAL72N7M322J3LMQR3XIMDORFZ53DDEI2CI4Y5FCRS6DCR3AKUBCZE52 has no price for XLM"}}', 1798538987572);
INSERT INTO public.messages VALUES (17, 'msg_c4d639e341230cd694a9bcf698068625', 'worker:guarded', 'worker.missed', 'local', '{"type":"worker.missed","timestamp":"2026-12-29T10:09:48.950Z","data":{"windowId":"guarded:t:1767225720000","conditionLedger":1024,"deadlineLedger":1026,"network":"local","worker":"guarded","message":"Worker guarded missed window guarded:t:1767225720000, due by ledger 1026: no call came before its grace ended"}}', 1798538988963);
INSERT INTO public.messages VALUES (18, 'msg_3ab1a38b8c1ea7de0dcf0a908faa41f3', 'worker:payroll', 'worker.missed', 'local', '{"type":"worker.missed","timestamp":"2026-12-29T10:09:48.999Z","data":{"windowId":"payroll:t:1767225730000","conditionLedger":1026,"deadlineLedger":1028,"network":"local","worker":"payroll","message":"Worker payroll missed window payroll:t:1767225730000, due by ledger 1028: no call came before its grace ended"}}', 1798538989009);
INSERT INTO public.migrations VALUES (1, 1798538972214);
INSERT INTO public.migrations VALUES (2, 1798538972228);
INSERT INTO public.migrations VALUES (3, 1798538972230);
INSERT INTO public.migrations VALUES (4, 1798538972246);
INSERT INTO public.migrations VALUES (5, 1798538972251);
INSERT INTO public.migrations VALUES (6, 1798538972259);
INSERT INTO public.migrations VALUES (7, 1798538972264);
INSERT INTO public.migrations VALUES (8, 1798538972267);
INSERT INTO public.migrations VALUES (9, 1798538972269);
INSERT INTO public.resources VALUES (1, 'specs', 'orders', '{"events":{"placed":{"topics":{"order":"u64"},"data":{"amount":"i128"}}}}');
INSERT INTO public.resources VALUES (2, 'sinks', 'chat', '{"type":"slack","url":"https://chat.invalid/hook","template":"{{name}} – «{{args.to}}»","maxAttempts":25,"retryMs":1000}');
INSERT INTO public.resources VALUES (3, 'monitors', 'payments', '{"id":"payments","network":"local","select":{"operations":["Payment"]},"includeFailed":false,"addressFormat":"strkey","notify":[],"maxBacklog":100000}');
INSERT INTO public.resources VALUES (4, 'workers', 'reopen', '{"id":"reopen","network":"local","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"reopen","trigger":{"kind":"time","schedule":{"kind":"after-last","everyMs":86400000}},"latencyBoundLedgers":2,"graceLedgers":2,"role":"run","notify":[]}');
INSERT INTO public.resources VALUES (5, 'workers', 'neighbour', '{"id":"neighbour","network":"local","operator":"GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"harvest","trigger":{"kind":"time","schedule":{"kind":"interval","everyMs":86400000,"startAt":1767225665000,"timezone":"UTC"}},"latencyBoundLedgers":1,"graceLedgers":1,"role":"verify","notify":[]}');
INSERT INTO public.resources VALUES (6, 'backstops', 'cover', '{"subscriptionId":"cover","workerId":"neighbour","tier":"time-insensitive","graceLedgers":1,"notify":[]}');
INSERT INTO public.sources VALUES ('local', 'Standalone Network ; February 2017', 1034, 1034, NULL, 0, 0, 1, NULL, 4, 0);
INSERT INTO public.submissions VALUES (1, 'local', 'payroll', 'payroll:t:1767225650000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296001","fee":57757,"signedAtLedger":1010,"maxLedger":1014,"hash":"3b7e0ab5ec2040f1e6003c4c16dff875c3e9d3565e756b06aeff2c3791cc38d9","innerHash":"3b7e0ab5ec2040f1e6003c4c16dff875c3e9d3565e756b06aeff2c3791cc38d9","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4Z0AAAPoAAAAAQAAAAIAAAAAAAAAAQAAAAAAAAP2AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAANwYXkAAAAAAAAAAAAAAAABAAAAAAAAAAIAAAAGAAAAAXxZu6xxspShjhHLoo9XmuSgWEuEcTvYNRR2XYrj6wd7AAAAFAAAAAEAAAAHOwcwe26ZNdw4RZ2C04HS+w1B/G8EgGz3+kBJC1S9jlAAAAAAAAbd0AAAAAAAAAAAAAAAAAAA4TkAAAABxM/WdQAAAEBZsfnLP8k3kLTHRJ7s4IW9hJAHatgOMy+1Ph8R2/kxWjCJ4FDb5flRHH2x///HeqnXtc0VYHvXC0i2L7mZapgA"}]', 'succeeded', '3b7e0ab5ec2040f1e6003c4c16dff875c3e9d3565e756b06aeff2c3791cc38d9', 1011, 57757, 12929, 20454, 1798538977139);
INSERT INTO public.submissions VALUES (2, 'local', 'orders', 'orders:e:0000004346506907648-0000000000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296002","fee":58174,"signedAtLedger":1012,"maxLedger":1016,"hash":"e260e6522f3449797b39ebabb1a62964f4894bdfa27da939f6ce67599ae9ff8c","innerHash":"e260e6522f3449797b39ebabb1a62964f4894bdfa27da939f6ce67599ae9ff8c","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4z4AAAPoAAAAAgAAAAIAAAAAAAAAAQAAAAAAAAP4AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAAZzZXR0bGUAAAAAAAEAAAAFAAAAAAAAAAEAAAAAAAAAAQAAAAAAAAACAAAABgAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAABQAAAABAAAABzsHMHtumTXcOEWdgtOB0vsNQfxvBIBs9/pASQtUvY5QAAAAAAAG3dAAAAAAAAAAAAAAAAAAAOLaAAAAAcTP1nUAAABANqxbk2AL+1T+Rw6N0yQTvxDtuJb93Kq8m/wQ1g2gRp7PTer8Hilcok0l48oWjTJd8BSYxg7pwY4hcXJz2FfaCQ=="}]', 'succeeded', 'e260e6522f3449797b39ebabb1a62964f4894bdfa27da939f6ce67599ae9ff8c', 1013, 58174, 13208, 20454, 1798538978520);
INSERT INTO public.submissions VALUES (3, 'local', 'sweeper', 'sweeper:c:1013', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296003","fee":57861,"signedAtLedger":1014,"maxLedger":1018,"hash":"79fad82e8fd248e4592341e3cdac2b6da6b1efc6ac91f7207c79214bb42a1f4d","innerHash":"79fad82e8fd248e4592341e3cdac2b6da6b1efc6ac91f7207c79214bb42a1f4d","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4gUAAAPoAAAAAwAAAAIAAAAAAAAAAQAAAAAAAAP6AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAAVzd2VlcAAAAAAAAAAAAAAAAAAAAQAAAAAAAAACAAAABgAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAABQAAAABAAAABzsHMHtumTXcOEWdgtOB0vsNQfxvBIBs9/pASQtUvY5QAAAAAAAG3dAAAAAAAAAAAAAAAAAAAOGhAAAAAcTP1nUAAABA/iiuz54H77nQGMLMLbMPY6MPCiGpGc9I/TI3Cr/A8UPPysRR/bjSJ06DaEpNIuYC422cYBzV1Im3VqPxGNeJCQ=="}]', 'succeeded', '79fad82e8fd248e4592341e3cdac2b6da6b1efc6ac91f7207c79214bb42a1f4d', 1015, 57861, 12999, 20454, 1798538979893);
INSERT INTO public.submissions VALUES (4, 'local', 'neighbour', 'neighbour:t:1767225665000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'cover', '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296004","fee":57861,"signedAtLedger":1016,"maxLedger":1020,"hash":"7ea09a4b75f447f0dca43b7c3e987c86a14976b0df6e63af7448e0b8cd7b1828","innerHash":"7ea09a4b75f447f0dca43b7c3e987c86a14976b0df6e63af7448e0b8cd7b1828","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4gUAAAPoAAAABAAAAAIAAAAAAAAAAQAAAAAAAAP8AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAAdoYXJ2ZXN0AAAAAAAAAAAAAAAAAQAAAAAAAAACAAAABgAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAABQAAAABAAAABzsHMHtumTXcOEWdgtOB0vsNQfxvBIBs9/pASQtUvY5QAAAAAAAG3dAAAAAAAAAAAAAAAAAAAOGhAAAAAcTP1nUAAABA3Cdxu4jJzHlYdWJmG3JxRNZ3zkYKPovhIo0zZ2rQPDBbS9QCYUXpAglyKu2SQbqOHE2nMM6QWzgGCDpW5nG5Dw=="}]', 'succeeded', '7ea09a4b75f447f0dca43b7c3e987c86a14976b0df6e63af7448e0b8cd7b1828', 1017, 57861, 12999, 20454, 1798538981297);
INSERT INTO public.submissions VALUES (5, 'local', 'payroll', 'payroll:t:1767225690000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296005","fee":57757,"signedAtLedger":1020,"maxLedger":1024,"hash":"1e3bc52fce090d6e6d21ece815915bc6199087b6da56d6de57e080768ebeb9be","innerHash":"1e3bc52fce090d6e6d21ece815915bc6199087b6da56d6de57e080768ebeb9be","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4Z0AAAPoAAAABQAAAAIAAAAAAAAAAQAAAAAAAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAANwYXkAAAAAAAAAAAAAAAABAAAAAAAAAAIAAAAGAAAAAXxZu6xxspShjhHLoo9XmuSgWEuEcTvYNRR2XYrj6wd7AAAAFAAAAAEAAAAHOwcwe26ZNdw4RZ2C04HS+w1B/G8EgGz3+kBJC1S9jlAAAAAAAAbd0AAAAAAAAAAAAAAAAAAA4TkAAAABxM/WdQAAAEBqjvsSnTkNNUhqztxjFUVdmXqKfd08HR4SCXFUC2mbvzbgwnzU5H3R4qOVECnJ24nQ7/VEl5+wrU9DwWNH8+MM"}]', 'succeeded', '1e3bc52fce090d6e6d21ece815915bc6199087b6da56d6de57e080768ebeb9be', 1021, 57757, 12929, 20454, 1798538982949);
INSERT INTO public.submissions VALUES (6, 'local', 'closing', 'closing:t:1767225710000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296006","fee":57964,"signedAtLedger":1022,"maxLedger":1026,"hash":"7a9a8850aa283b0fe877e7692a2aa30886b66610b9607b034985a4ebe57e3a30","innerHash":"7a9a8850aa283b0fe877e7692a2aa30886b66610b9607b034985a4ebe57e3a30","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4mwAAAPoAAAABgAAAAIAAAAAAAAAAQAAAAAAAAQCAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAAljbG9zZV9kYXkAAAAAAAAAAAAAAAAAAAEAAAAAAAAAAgAAAAYAAAABfFm7rHGylKGOEcuij1ea5KBYS4RxO9g1FHZdiuPrB3sAAAAUAAAAAQAAAAc7BzB7bpk13DhFnYLTgdL7DUH8bwSAbPf6QEkLVL2OUAAAAAAABt3QAAAAAAAAAAAAAAAAAADiCAAAAAHEz9Z1AAAAQC7SVKMJrX3Nv1KtcCVVNbLGVkKQHOOD1NIzsxUXg7XeHichamVhKVUlFnTnIGHiIaYtYx+pokioWQzxogqjLws="}]', 'succeeded', '7a9a8850aa283b0fe877e7692a2aa30886b66610b9607b034985a4ebe57e3a30', 1023, 57964, 13068, 20454, 1798538985104);
INSERT INTO public.submissions VALUES (7, 'local', 'orders', 'orders:e:0000004398046515200-0000000000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296007","fee":58174,"signedAtLedger":1024,"maxLedger":1028,"hash":"483522b2278ec9eb6cbb32d7600aa3a61df0cd9fbf7ea9509fff305748e40f07","innerHash":"483522b2278ec9eb6cbb32d7600aa3a61df0cd9fbf7ea9509fff305748e40f07","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4z4AAAPoAAAABwAAAAIAAAAAAAAAAQAAAAAAAAQEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAAZzZXR0bGUAAAAAAAEAAAAF//////////8AAAAAAAAAAQAAAAAAAAACAAAABgAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAABQAAAABAAAABzsHMHtumTXcOEWdgtOB0vsNQfxvBIBs9/pASQtUvY5QAAAAAAAG3dAAAAAAAAAAAAAAAAAAAOLaAAAAAcTP1nUAAABAHDWzSX6sAC5KcSrX6MuMP0VKb71OwxLtvpCBoJ+tCPO2wHzi4wD+QsZiP6Agi0NduKAlhwpxVMZMhaRC/eRhCg=="}]', 'succeeded', '483522b2278ec9eb6cbb32d7600aa3a61df0cd9fbf7ea9509fff305748e40f07', 1025, 58174, 13208, 20454, 1798538987615);
INSERT INTO public.submissions VALUES (8, 'local', 'payroll', 'payroll:t:1767225730000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296008","fee":57757,"signedAtLedger":1031,"maxLedger":1035,"hash":"7a80fa93b1346feed7c931a51c8933ab293f3e252547356bd47e42985cc19a11","innerHash":"7a80fa93b1346feed7c931a51c8933ab293f3e252547356bd47e42985cc19a11","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4Z0AAAPoAAAACAAAAAIAAAAAAAAAAQAAAAAAAAQLAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAANwYXkAAAAAAAAAAAAAAAABAAAAAAAAAAIAAAAGAAAAAXxZu6xxspShjhHLoo9XmuSgWEuEcTvYNRR2XYrj6wd7AAAAFAAAAAEAAAAHOwcwe26ZNdw4RZ2C04HS+w1B/G8EgGz3+kBJC1S9jlAAAAAAAAbd0AAAAAAAAAAAAAAAAAAA4TkAAAABxM/WdQAAAEBI7KpxRcB/1mpSxhi6lwdgJAJGakL7Sw79OYKEX6Ir5E6qe8UQmjDLkNw2jMaQHnc7+sJQuLxAUqlz/c7mKM4H"}]', 'succeeded', '7a80fa93b1346feed7c931a51c8933ab293f3e252547356bd47e42985cc19a11', 1032, 57757, 12929, 20454, 1798538989078);
INSERT INTO public.submissions VALUES (9, 'local', 'payroll', 'payroll:t:1767225770000', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', NULL, '[{"purpose":"call","sourceAccount":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","sequence":"4294967296009","fee":57757,"signedAtLedger":1034,"maxLedger":1038,"hash":"fe06e37b30471f1e30246ccb733e22c410f3eeb677f5cc461228f07ca1df83ee","innerHash":"fe06e37b30471f1e30246ccb733e22c410f3eeb677f5cc461228f07ca1df83ee","envelopeXdr":"AAAAAgAAAAD+JY708kgvDnC7S1SCoyJuRoejCP3iJQIdr1YMxM/WdQAA4Z0AAAPoAAAACQAAAAIAAAAAAAAAAQAAAAAAAAQOAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAEAAAAA/iWO9PJILw5wu0tUgqMibkaHowj94iUCHa9WDMTP1nUAAAAYAAAAAAAAAAF8WbuscbKUoY4Ry6KPV5rkoFhLhHE72DUUdl2K4+sHewAAAANwYXkAAAAAAAAAAAAAAAABAAAAAAAAAAIAAAAGAAAAAXxZu6xxspShjhHLoo9XmuSgWEuEcTvYNRR2XYrj6wd7AAAAFAAAAAEAAAAHOwcwe26ZNdw4RZ2C04HS+w1B/G8EgGz3+kBJC1S9jlAAAAAAAAbd0AAAAAAAAAAAAAAAAAAA4TkAAAABxM/WdQAAAEC4NiyAwm6XpNK6eBZmStitUzaeaNzZpWe042Bg86gtU7FNcXDyVrloXuEQgFM7EhcTKp/6B1UVHdWmaZQq1I8B"}]', 'pending', 'fe06e37b30471f1e30246ccb733e22c410f3eeb677f5cc461228f07ca1df83ee', NULL, 57757, 57757, 20454, 1798538991755);
INSERT INTO public.suspensions VALUES (1, 'placed', 'refusing', 'local', 1024, 1024, 'suspended');
INSERT INTO public.suspensions VALUES (2, 'placed', 'away', 'local', 1024, 1024, 'suspended');
INSERT INTO public.window_checkpoints VALUES ('audit', 'local', 1, 1767225640000, '{"checkpoint":{"workerId":"audit","book":{"through":{"sequence":1008,"closeTime":1767225640},"unsettled":[]},"cases":[],"assumedFrom":1005},"basis":[{"hash":"7d3e10d1d77b5a400afc65bdc09a1c243eb6e2e7454cc95d72f9f7d9f63fd760","activeFrom":1001}]}');
INSERT INTO public.window_checkpoints VALUES ('sweeper', 'local', 1, 1767225645000, '{"checkpoint":{"workerId":"sweeper","book":{"through":{"sequence":1009,"closeTime":1767225645},"unsettled":[]},"cases":[]},"basis":[{"hash":"82bbb59234de9865158d838263e36cf35f8cdf7c501128a9e35b4b86b29980ec","activeFrom":1009}]}');
INSERT INTO public.window_checkpoints VALUES ('closing', 'local', 3, 1767225715000, '{"checkpoint":{"workerId":"closing","book":{"through":{"sequence":1023,"closeTime":1767225715},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"close_day","ledger":1023,"closeTime":1767225715},"unsettled":[]},"cases":[]},"basis":[{"hash":"181a4825306f40d760e3f6dd1b556ce5b888fb62f11b56f72d53721c6d24a840","activeFrom":1009,"activeUntil":1023}]}');
INSERT INTO public.window_checkpoints VALUES ('orders', 'local', 5, 1767225725000, '{"checkpoint":{"workerId":"orders","book":{"through":{"sequence":1025,"closeTime":1767225725},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"settle","ledger":1025,"closeTime":1767225725},"unsettled":[]},"cases":[]},"basis":[{"hash":"d1a27e0a2ab637e11043460bde09c33ce59482cf708db0e3db0dcdbc2964af26","activeFrom":1009}]}');
INSERT INTO public.window_checkpoints VALUES ('payroll', 'local', 8, 1767225770000, '{"checkpoint":{"workerId":"payroll","book":{"through":{"sequence":1034,"closeTime":1767225770},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","ledger":1032,"closeTime":1767225760},"unsettled":[{"windowId":"payroll:t:1767225770000","workerId":"payroll","conditionLedger":1034,"deadlineLedger":1036,"revision":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225770,"dueMs":1767225770000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","args":[]}]},"cases":[{"windowId":"payroll:t:1767225770000","status":"pending"}]},"basis":[{"hash":"6188596af443d36059a33d9209493091c6904a2304e6d34fafce224b8853998e","activeFrom":1009,"activeUntil":1013},{"hash":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","activeFrom":1014}]}');
INSERT INTO public.window_checkpoints VALUES ('reopen', 'local', 2, 1767225665000, '{"checkpoint":{"workerId":"reopen","book":{"through":{"sequence":1013,"closeTime":1767225665},"unsettled":[{"windowId":"reopen:t:1767225645000","workerId":"reopen","conditionLedger":1009,"deadlineLedger":1011,"revision":"ddc55e9f59fb56094ffc97ddf2f43219aefa3cd2de62ae6c2209370b234f03d4","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-once","conditionTime":1767225645,"dueMs":1767225645000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"reopen","args":[]}]},"cases":[{"windowId":"reopen:t:1767225645000","status":"missed","reason":"grace-ended"}]},"basis":[{"hash":"ddc55e9f59fb56094ffc97ddf2f43219aefa3cd2de62ae6c2209370b234f03d4","activeFrom":1009}]}');
INSERT INTO public.window_checkpoints VALUES ('neighbour', 'local', 4, 1767225685000, '{"checkpoint":{"workerId":"neighbour","book":{"through":{"sequence":1017,"closeTime":1767225685},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"harvest","ledger":1017,"closeTime":1767225685},"unsettled":[]},"cases":[]},"basis":[{"hash":"f73fee29cc34af727db8f0832b00183d7ed32423438601823290fbcdf7c1a6a0","activeFrom":1009}]}');
INSERT INTO public.window_checkpoints VALUES ('guarded', 'local', 5, 1767225755000, '{"checkpoint":{"workerId":"guarded","book":{"through":{"sequence":1031,"closeTime":1767225755},"unsettled":[{"windowId":"guarded:t:1767225660000","workerId":"guarded","conditionLedger":1012,"deadlineLedger":1014,"revision":"52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225660,"dueMs":1767225660000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"rebalance","args":[]},{"windowId":"guarded:t:1767225720000","workerId":"guarded","conditionLedger":1024,"deadlineLedger":1026,"revision":"52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225720,"dueMs":1767225720000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"rebalance","args":[]}]},"cases":[{"windowId":"guarded:t:1767225660000","status":"missed","reason":"grace-ended"},{"windowId":"guarded:t:1767225720000","status":"missed","reason":"grace-ended"}]},"basis":[{"hash":"52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3","activeFrom":1009,"activeUntil":1024}]}');
INSERT INTO public.window_excuses VALUES ('reopen:t:1767225645000', 1011, 7, 'The contract refused with Error(Contract, #7)');
INSERT INTO public.window_verdicts VALUES (2, 'payroll:t:1767225650000', 'payroll', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'fired', 1010, 1011, 1767225650000, '{"windowId":"payroll:t:1767225650000","workerId":"payroll","conditionLedger":1010,"deadlineLedger":1013,"conditionTime":1767225650,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"6188596af443d36059a33d9209493091c6904a2304e6d34fafce224b8853998e","status":"fired","latencyLedgers":1,"latencyMs":0,"settlement":{"ledger":1011,"txHash":"3b7e0ab5ec2040f1e6003c4c16dff875c3e9d3565e756b06aeff2c3791cc38d9","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}}');
INSERT INTO public.window_verdicts VALUES (5, 'orders:e:0000004346506907648-0000000000', 'orders', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'fired', 1012, 1013, 1767225660000, '{"windowId":"orders:e:0000004346506907648-0000000000","workerId":"orders","conditionLedger":1012,"deadlineLedger":1014,"conditionTime":1767225660,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"d1a27e0a2ab637e11043460bde09c33ce59482cf708db0e3db0dcdbc2964af26","status":"fired","latencyLedgers":1,"latencyMs":0,"settlement":{"ledger":1013,"txHash":"e260e6522f3449797b39ebabb1a62964f4894bdfa27da939f6ce67599ae9ff8c","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}}');
INSERT INTO public.window_verdicts VALUES (1, 'reopen:t:1767225645000', 'reopen', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'missed', 1009, NULL, 1767225645000, '{"windowId":"reopen:t:1767225645000","workerId":"reopen","conditionLedger":1009,"deadlineLedger":1011,"conditionTime":1767225645,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"ddc55e9f59fb56094ffc97ddf2f43219aefa3cd2de62ae6c2209370b234f03d4","status":"missed","reason":"grace-ended"}');
INSERT INTO public.window_verdicts VALUES (9, 'sweeper:c:1013', 'sweeper', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'unverifiable', 1013, NULL, 1767225665000, '{"windowId":"sweeper:c:1013","workerId":"sweeper","conditionLedger":1013,"deadlineLedger":1015,"conditionTime":1767225665,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"82bbb59234de9865158d838263e36cf35f8cdf7c501128a9e35b4b86b29980ec","status":"unverifiable","reason":"computation"}');
INSERT INTO public.window_verdicts VALUES (4, 'guarded:t:1767225660000', 'guarded', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'missed', 1012, NULL, 1767225660000, '{"windowId":"guarded:t:1767225660000","workerId":"guarded","conditionLedger":1012,"deadlineLedger":1014,"conditionTime":1767225660,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3","status":"missed","reason":"grace-ended"}');
INSERT INTO public.window_verdicts VALUES (6, 'neighbour:t:1767225665000', 'neighbour', 'local', 'GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP', 'missed', 1013, 1017, 1767225665000, '{"windowId":"neighbour:t:1767225665000","workerId":"neighbour","conditionLedger":1013,"deadlineLedger":1014,"conditionTime":1767225665,"operator":"GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP","revision":"f73fee29cc34af727db8f0832b00183d7ed32423438601823290fbcdf7c1a6a0","status":"missed","reason":"grace-ended","settlement":{"ledger":1017,"txHash":"7ea09a4b75f447f0dca43b7c3e987c86a14976b0df6e63af7448e0b8cd7b1828","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}}');
INSERT INTO public.window_verdicts VALUES (13, 'payroll:t:1767225690000', 'payroll', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'late', 1018, 1021, 1767225690000, '{"windowId":"payroll:t:1767225690000","workerId":"payroll","conditionLedger":1018,"deadlineLedger":1020,"conditionTime":1767225690,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","status":"late","latencyLedgers":3,"latencyMs":10000,"settlement":{"ledger":1021,"txHash":"1e3bc52fce090d6e6d21ece815915bc6199087b6da56d6de57e080768ebeb9be","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}}');
INSERT INTO public.window_verdicts VALUES (15, 'closing:t:1767225710000', 'closing', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'fired', 1022, 1023, 1767225710000, '{"windowId":"closing:t:1767225710000","workerId":"closing","conditionLedger":1022,"deadlineLedger":1024,"conditionTime":1767225710,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"181a4825306f40d760e3f6dd1b556ce5b888fb62f11b56f72d53721c6d24a840","status":"fired","latencyLedgers":1,"latencyMs":0,"settlement":{"ledger":1023,"txHash":"7a9a8850aa283b0fe877e7692a2aa30886b66610b9607b034985a4ebe57e3a30","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}}');
INSERT INTO public.window_verdicts VALUES (18, 'orders:e:0000004398046515200-0000000000', 'orders', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'fired', 1024, 1025, 1767225720000, '{"windowId":"orders:e:0000004398046515200-0000000000","workerId":"orders","conditionLedger":1024,"deadlineLedger":1026,"conditionTime":1767225720,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"d1a27e0a2ab637e11043460bde09c33ce59482cf708db0e3db0dcdbc2964af26","status":"fired","latencyLedgers":1,"latencyMs":0,"settlement":{"ledger":1025,"txHash":"483522b2278ec9eb6cbb32d7600aa3a61df0cd9fbf7ea9509fff305748e40f07","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}}');
INSERT INTO public.window_verdicts VALUES (17, 'guarded:t:1767225720000', 'guarded', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'missed', 1024, NULL, 1767225720000, '{"windowId":"guarded:t:1767225720000","workerId":"guarded","conditionLedger":1024,"deadlineLedger":1026,"conditionTime":1767225720,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3","status":"missed","reason":"grace-ended"}');
INSERT INTO public.window_verdicts VALUES (21, 'payroll:t:1767225730000', 'payroll', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'missed', 1026, 1032, 1767225730000, '{"windowId":"payroll:t:1767225730000","workerId":"payroll","conditionLedger":1026,"deadlineLedger":1028,"conditionTime":1767225730,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","status":"missed","reason":"grace-ended","settlement":{"ledger":1032,"txHash":"7a80fa93b1346feed7c931a51c8933ab293f3e252547356bd47e42985cc19a11","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}}');
INSERT INTO public.window_verdicts VALUES (23, 'payroll:t:1767225770000', 'payroll', 'local', 'GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX', 'pending', 1034, NULL, 1767225770000, '{"windowId":"payroll:t:1767225770000","workerId":"payroll","conditionLedger":1034,"deadlineLedger":1036,"conditionTime":1767225770,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","revision":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","status":"pending"}');
INSERT INTO public.windows VALUES (1, 'audit:t:1767225610000', 'audit', 'local', 'cc3bd5b91e2ce110ea58fb27fb019d61', 1005, '{"windowId":"audit:t:1767225610000","workerId":"audit","conditionLedger":1005,"deadlineLedger":1007,"revision":"7d3e10d1d77b5a400afc65bdc09a1c243eb6e2e7454cc95d72f9f7d9f63fd760","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-once","conditionTime":1767225625,"dueMs":1767225610000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"audit","args":[]}', 'unknown', 1, '{}', NULL, NULL, NULL, NULL, NULL, 1798538974239);
INSERT INTO public.windows VALUES (6, 'neighbour:t:1767225665000', 'neighbour', 'local', '43452ab36bc02b17e67e7ca6ff26fd61', 1013, '{"windowId":"neighbour:t:1767225665000","workerId":"neighbour","conditionLedger":1013,"deadlineLedger":1014,"revision":"f73fee29cc34af727db8f0832b00183d7ed32423438601823290fbcdf7c1a6a0","operator":"GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP","graceLedgers":1,"catchUp":"fire-once","conditionTime":1767225665,"dueMs":1767225665000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"harvest","args":[]}', 'settled', 0, '{}', '{"ledger":1017,"txHash":"7ea09a4b75f447f0dca43b7c3e987c86a14976b0df6e63af7448e0b8cd7b1828","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', 0, 1017, '{"ledger":1017,"txHash":"7ea09a4b75f447f0dca43b7c3e987c86a14976b0df6e63af7448e0b8cd7b1828","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1798538979164);
INSERT INTO public.windows VALUES (8, 'sweeper:c:1013', 'sweeper', 'local', 'bd60fb7a855fe706855bae10cf0cf36e', 1013, '{"windowId":"sweeper:c:1013","workerId":"sweeper","conditionLedger":1013,"deadlineLedger":1015,"revision":"82bbb59234de9865158d838263e36cf35f8cdf7c501128a9e35b4b86b29980ec","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-once","conditionTime":1767225665,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"sweep","args":[]}', 'settled', 0, '{}', '{"ledger":1015,"txHash":"79fad82e8fd248e4592341e3cdac2b6da6b1efc6ac91f7207c79214bb42a1f4d","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1015, '{"ledger":1015,"txHash":"79fad82e8fd248e4592341e3cdac2b6da6b1efc6ac91f7207c79214bb42a1f4d","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1798538979814);
INSERT INTO public.windows VALUES (3, 'payroll:t:1767225650000', 'payroll', 'local', 'd398aba8706df644773f879ec83cd513', 1010, '{"windowId":"payroll:t:1767225650000","workerId":"payroll","conditionLedger":1010,"deadlineLedger":1013,"revision":"6188596af443d36059a33d9209493091c6904a2304e6d34fafce224b8853998e","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225650,"dueMs":1767225650000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","args":[]}', 'settled', 0, '{}', '{"ledger":1011,"txHash":"3b7e0ab5ec2040f1e6003c4c16dff875c3e9d3565e756b06aeff2c3791cc38d9","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1011, '{"ledger":1011,"txHash":"3b7e0ab5ec2040f1e6003c4c16dff875c3e9d3565e756b06aeff2c3791cc38d9","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1798538977069);
INSERT INTO public.windows VALUES (5, 'orders:e:0000004346506907648-0000000000', 'orders', 'local', 'e04fc1561d7a5473adb8c30d6ab2b713', 1012, '{"windowId":"orders:e:0000004346506907648-0000000000","workerId":"orders","conditionLedger":1012,"deadlineLedger":1014,"revision":"d1a27e0a2ab637e11043460bde09c33ce59482cf708db0e3db0dcdbc2964af26","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225660,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"settle","args":["AAAABQAAAAAAAAAB"]}', 'settled', 0, '{}', '{"ledger":1013,"txHash":"e260e6522f3449797b39ebabb1a62964f4894bdfa27da939f6ce67599ae9ff8c","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1013, '{"ledger":1013,"txHash":"e260e6522f3449797b39ebabb1a62964f4894bdfa27da939f6ce67599ae9ff8c","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1798538978363);
INSERT INTO public.windows VALUES (9, 'payroll:t:1767225690000', 'payroll', 'local', 'd398aba8706df644773f879ec83cd513', 1018, '{"windowId":"payroll:t:1767225690000","workerId":"payroll","conditionLedger":1018,"deadlineLedger":1020,"revision":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225690,"dueMs":1767225690000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","args":[]}', 'settled', 0, '{}', '{"ledger":1021,"txHash":"1e3bc52fce090d6e6d21ece815915bc6199087b6da56d6de57e080768ebeb9be","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', 0, 1021, '{"ledger":1021,"txHash":"1e3bc52fce090d6e6d21ece815915bc6199087b6da56d6de57e080768ebeb9be","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1798538982891);
INSERT INTO public.windows VALUES (10, 'closing:t:1767225710000', 'closing', 'local', '65f552b60aa87b7f108b6d4c0c96bc3f', 1022, '{"windowId":"closing:t:1767225710000","workerId":"closing","conditionLedger":1022,"deadlineLedger":1024,"revision":"181a4825306f40d760e3f6dd1b556ce5b888fb62f11b56f72d53721c6d24a840","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-once","conditionTime":1767225710,"dueMs":1767225710000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"close_day","args":[]}', 'settled', 0, '{}', '{"ledger":1023,"txHash":"7a9a8850aa283b0fe877e7692a2aa30886b66610b9607b034985a4ebe57e3a30","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1023, '{"ledger":1023,"txHash":"7a9a8850aa283b0fe877e7692a2aa30886b66610b9607b034985a4ebe57e3a30","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1798538985087);
INSERT INTO public.windows VALUES (2, 'reopen:t:1767225645000', 'reopen', 'local', '3554ad44748f055d6caf3ebbeb99d5d3', 1009, '{"windowId":"reopen:t:1767225645000","workerId":"reopen","conditionLedger":1009,"deadlineLedger":1011,"revision":"ddc55e9f59fb56094ffc97ddf2f43219aefa3cd2de62ae6c2209370b234f03d4","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-once","conditionTime":1767225645,"dueMs":1767225645000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"reopen","args":[]}', 'owed', 0, '{"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX":{"count":5,"afterGrace":2,"paid":0,"retryAt":1040,"outcome":"contract_rejected","reason":"The contract refused with Error(Contract, #7): Closed"}}', NULL, 1, NULL, NULL, NULL, 1798538976332);
INSERT INTO public.windows VALUES (4, 'guarded:t:1767225660000', 'guarded', 'local', '5a5d46c1718bb20c18095a025eee1f89', 1012, '{"windowId":"guarded:t:1767225660000","workerId":"guarded","conditionLedger":1012,"deadlineLedger":1014,"revision":"52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225660,"dueMs":1767225660000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"rebalance","args":[]}', 'settled', 0, '{"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX":{"count":4,"afterGrace":1,"paid":0,"retryAt":1028,"outcome":"guarded","reason":"The breaker has been open since ledger 1012. The oracle CAL72N7M322J3LMQR3XIMDORFZ53DDEI2CI4Y5FCRS6DCR3AKUBCZE52 has no price for XLM"}}', NULL, 0, NULL, NULL, '{"as":"settled","by":"on-call","reason":"It''s too late to matter"}', 1798538978362);
INSERT INTO public.windows VALUES (11, 'orders:e:0000004398046515200-0000000000', 'orders', 'local', '795b027eff3d0df1064fbfd5b4492464', 1024, '{"windowId":"orders:e:0000004398046515200-0000000000","workerId":"orders","conditionLedger":1024,"deadlineLedger":1026,"revision":"d1a27e0a2ab637e11043460bde09c33ce59482cf708db0e3db0dcdbc2964af26","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225720,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"settle","args":["AAAABf//////////"]}', 'settled', 0, '{}', '{"ledger":1025,"txHash":"483522b2278ec9eb6cbb32d7600aa3a61df0cd9fbf7ea9509fff305748e40f07","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1025, '{"ledger":1025,"txHash":"483522b2278ec9eb6cbb32d7600aa3a61df0cd9fbf7ea9509fff305748e40f07","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1798538987509);
INSERT INTO public.windows VALUES (12, 'guarded:t:1767225720000', 'guarded', 'local', '5a5d46c1718bb20c18095a025eee1f89', 1024, '{"windowId":"guarded:t:1767225720000","workerId":"guarded","conditionLedger":1024,"deadlineLedger":1026,"revision":"52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225720,"dueMs":1767225720000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"rebalance","args":[]}', 'owed', 0, '{"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX":{"count":3,"afterGrace":1,"paid":0,"retryAt":1035,"outcome":"guarded","reason":"The breaker has been open since ledger 1024. The oracle CAL72N7M322J3LMQR3XIMDORFZ53DDEI2CI4Y5FCRS6DCR3AKUBCZE52 has no price for XLM"}}', NULL, NULL, NULL, NULL, NULL, 1798538987510);
INSERT INTO public.windows VALUES (13, 'payroll:t:1767225730000', 'payroll', 'local', 'd398aba8706df644773f879ec83cd513', 1026, '{"windowId":"payroll:t:1767225730000","workerId":"payroll","conditionLedger":1026,"deadlineLedger":1028,"revision":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225730,"dueMs":1767225730000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","args":[]}', 'settled', 0, '{}', '{"ledger":1032,"txHash":"7a80fa93b1346feed7c931a51c8933ab293f3e252547356bd47e42985cc19a11","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1032, '{"ledger":1032,"txHash":"7a80fa93b1346feed7c931a51c8933ab293f3e252547356bd47e42985cc19a11","by":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX"}', NULL, 1798538989010);
INSERT INTO public.windows VALUES (15, 'payroll:t:1767225770000', 'payroll', 'local', 'd398aba8706df644773f879ec83cd513', 1034, '{"windowId":"payroll:t:1767225770000","workerId":"payroll","conditionLedger":1034,"deadlineLedger":1036,"revision":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","graceLedgers":2,"catchUp":"fire-all","conditionTime":1767225770,"dueMs":1767225770000,"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","args":[]}', 'owed', 0, '{}', NULL, NULL, NULL, NULL, NULL, 1798538991742);
INSERT INTO public.workers VALUES ('neighbour', 'local', 0, 5, '[{"hash":"f73fee29cc34af727db8f0832b00183d7ed32423438601823290fbcdf7c1a6a0","workerId":"neighbour","activeFrom":1009,"operator":"GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"harvest","trigger":{"kind":"time","schedule":{"kind":"interval","everyMs":86400000,"startAt":1767225665000,"timezone":"UTC"}},"latencyBoundLedgers":1,"graceLedgers":1,"catchUp":"fire-once"}]', '{"through":{"sequence":1017,"closeTime":1767225685},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"harvest","ledger":1017,"closeTime":1767225685}}', 1017, 0, 1008);
INSERT INTO public.workers VALUES ('audit', 'local', 1, 2, '[{"hash":"7d3e10d1d77b5a400afc65bdc09a1c243eb6e2e7454cc95d72f9f7d9f63fd760","workerId":"audit","activeFrom":1001,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"audit","trigger":{"kind":"time","schedule":{"kind":"interval","everyMs":86400000,"startAt":1767225610000,"timezone":"UTC"}},"latencyBoundLedgers":2,"graceLedgers":2,"catchUp":"fire-once"}]', '{"through":{"sequence":1008,"closeTime":1767225640}}', 0, 0, 1000);
INSERT INTO public.workers VALUES ('closing', 'local', 1, 2, '[{"hash":"181a4825306f40d760e3f6dd1b556ce5b888fb62f11b56f72d53721c6d24a840","workerId":"closing","activeFrom":1009,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"close_day","trigger":{"kind":"time","schedule":{"kind":"cron","expression":"50 1 1 * * *","timezone":"Europe/Rome"}},"latencyBoundLedgers":2,"graceLedgers":2,"catchUp":"fire-once","activeUntil":1023}]', '{"through":{"sequence":1023,"closeTime":1767225715},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"close_day","ledger":1023,"closeTime":1767225715}}', 1023, 0, 1008);
INSERT INTO public.workers VALUES ('sweeper', 'local', 1, 5, '[{"hash":"82bbb59234de9865158d838263e36cf35f8cdf7c501128a9e35b4b86b29980ec","workerId":"sweeper","activeFrom":1009,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"sweep","trigger":{"kind":"computation","contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"needs_sweep","when":"result"},"latencyBoundLedgers":2,"graceLedgers":2,"catchUp":"fire-once"}]', '{"through":{"sequence":1016,"closeTime":1767225680},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"sweep","ledger":1015,"closeTime":1767225675}}', 1015, 1016, 1008);
INSERT INTO public.workers VALUES ('guarded', 'local', 1, 17, '[{"hash":"52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3","workerId":"guarded","activeFrom":1009,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"rebalance","trigger":{"kind":"time","schedule":{"kind":"interval","everyMs":60000,"startAt":1767225660000,"timezone":"UTC"}},"latencyBoundLedgers":2,"graceLedgers":2,"catchUp":"fire-all","activeUntil":1024}]', '{"through":{"sequence":1034,"closeTime":1767225770},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"rebalance","ledger":1022,"closeTime":1767225710}}', 0, 0, 1008);
INSERT INTO public.workers VALUES ('reopen', 'local', 1, 19, '[{"hash":"ddc55e9f59fb56094ffc97ddf2f43219aefa3cd2de62ae6c2209370b234f03d4","workerId":"reopen","activeFrom":1009,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"reopen","trigger":{"kind":"time","schedule":{"kind":"after-last","everyMs":86400000}},"latencyBoundLedgers":2,"graceLedgers":2,"catchUp":"fire-once"}]', '{"through":{"sequence":1034,"closeTime":1767225770}}', 0, 0, 1008);
INSERT INTO public.workers VALUES ('orders', 'local', 1, 4, '[{"hash":"d1a27e0a2ab637e11043460bde09c33ce59482cf708db0e3db0dcdbc2964af26","workerId":"orders","activeFrom":1009,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"settle","args":{"order":{"expr":"event.args.order"}},"trigger":{"kind":"event","contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","eventTopic":"placed","where":"args.amount >= 100","spec":[{"event_v0":{"name":"Placed","prefix_topics":["placed"],"params":[{"name":"order","type":"u64","location":"topic_list"},{"name":"amount","type":"i128","location":"data"}],"data_format":"map"}}]},"latencyBoundLedgers":2,"graceLedgers":2,"catchUp":"fire-all","spec":[{"function_v0":{"name":"settle","inputs":[{"name":"order","type":"u64"}],"outputs":[]}}]}]', '{"through":{"sequence":1025,"closeTime":1767225725},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"settle","ledger":1025,"closeTime":1767225725}}', 1025, 0, 1025);
INSERT INTO public.workers VALUES ('payroll', 'local', 1, 9, '[{"hash":"6188596af443d36059a33d9209493091c6904a2304e6d34fafce224b8853998e","workerId":"payroll","activeFrom":1009,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","trigger":{"kind":"time","schedule":{"kind":"interval","everyMs":40000,"startAt":1767225650000,"timezone":"UTC"}},"latencyBoundLedgers":3,"graceLedgers":2,"catchUp":"fire-all","activeUntil":1013},{"hash":"742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983","workerId":"payroll","activeFrom":1014,"operator":"GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX","targetContractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","trigger":{"kind":"time","schedule":{"kind":"interval","everyMs":40000,"startAt":1767225650000,"timezone":"UTC"}},"latencyBoundLedgers":2,"graceLedgers":2,"catchUp":"fire-all"}]', '{"through":{"sequence":1034,"closeTime":1767225770},"lastCall":{"contractId":"CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7","functionName":"pay","ledger":1032,"closeTime":1767225760}}', 1032, 0, 1008);
INSERT INTO public.write_probes VALUES ('IroBe0mA/zqrXkt3ABFjeFBHkBe1FKFM');
SELECT pg_catalog.setval('public.backstops_seq_seq', 7, true);
SELECT pg_catalog.setval('public.breaker_events_seq_seq', 3, true);
SELECT pg_catalog.setval('public.breakers_seq_seq', 2, true);
SELECT pg_catalog.setval('public.claims_seq_seq', 21, true);
SELECT pg_catalog.setval('public.deliveries_seq_seq', 5, true);
SELECT pg_catalog.setval('public.gaps_seq_seq', 1, true);
SELECT pg_catalog.setval('public.interventions_seq_seq', 2, true);
SELECT pg_catalog.setval('public.messages_seq_seq', 19, true);
SELECT pg_catalog.setval('public.resources_seq_seq', 7, true);
SELECT pg_catalog.setval('public.submissions_seq_seq', 9, true);
SELECT pg_catalog.setval('public.suspensions_seq_seq', 2, true);
SELECT pg_catalog.setval('public.window_verdicts_seq_seq', 23, true);
SELECT pg_catalog.setval('public.windows_seq_seq', 15, true);
ALTER TABLE ONLY public.activity_verdicts
    ADD CONSTRAINT activity_verdicts_key PRIMARY KEY (network, start_ledger, end_ledger, subject, read_start, read_end);
ALTER TABLE ONLY public.backfill_checkpoints
    ADD CONSTRAINT backfill_checkpoints_key PRIMARY KEY (run, key);
ALTER TABLE ONLY public.backfill_machines
    ADD CONSTRAINT backfill_machines_pkey PRIMARY KEY (holder);
ALTER TABLE ONLY public.backstops
    ADD CONSTRAINT backstops_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.backstops
    ADD CONSTRAINT backstops_subscription_id_key UNIQUE (subscription_id);
ALTER TABLE ONLY public.breaker_events
    ADD CONSTRAINT breaker_events_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.breakers
    ADD CONSTRAINT breakers_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.breakers
    ADD CONSTRAINT breakers_worker_id_key UNIQUE (worker_id);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_one_a_lane UNIQUE (worker_id, lane);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_one_an_account UNIQUE (network, source_account);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.contract_specs
    ADD CONSTRAINT contract_specs_key PRIMARY KEY (network, contract_id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_once UNIQUE (message_id, sink);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.gaps
    ADD CONSTRAINT gaps_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.interventions
    ADD CONSTRAINT interventions_one_a_window UNIQUE (subscription_id, window_id);
ALTER TABLE ONLY public.interventions
    ADD CONSTRAINT interventions_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT lanes_key PRIMARY KEY (stream, sink);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_id_key UNIQUE (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_key UNIQUE (kind, id);
ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (network);
ALTER TABLE ONLY public.submissions
    ADD CONSTRAINT submissions_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.suspensions
    ADD CONSTRAINT suspensions_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.window_checkpoints
    ADD CONSTRAINT window_checkpoints_pkey PRIMARY KEY (worker_id);
ALTER TABLE ONLY public.window_excuses
    ADD CONSTRAINT window_excuses_pkey PRIMARY KEY (window_id);
ALTER TABLE ONLY public.window_verdicts
    ADD CONSTRAINT window_verdicts_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.window_verdicts
    ADD CONSTRAINT window_verdicts_window_id_key UNIQUE (window_id);
ALTER TABLE ONLY public.windows
    ADD CONSTRAINT windows_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.windows
    ADD CONSTRAINT windows_window_id_key UNIQUE (window_id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (worker_id);
CREATE INDEX breaker_events_by_worker ON public.breaker_events USING btree (worker_id, seq);
CREATE INDEX deliveries_by_lane ON public.deliveries USING btree (state, stream, sink, seq);
CREATE INDEX messages_by_age ON public.messages USING btree (created_at);
CREATE INDEX messages_by_stream ON public.messages USING btree (stream, seq);
CREATE INDEX messages_notices ON public.messages USING btree (seq) WHERE (type <> 'monitor.match'::text);
CREATE INDEX submissions_by_account ON public.submissions USING btree (network, source_account, ledger);
CREATE INDEX submissions_by_day ON public.submissions USING btree (worker_id, day, operator, cost);
CREATE INDEX submissions_by_window ON public.submissions USING btree (window_id);
CREATE INDEX submissions_by_worker ON public.submissions USING btree (worker_id, seq);
CREATE INDEX window_verdicts_by_status ON public.window_verdicts USING btree (status, seq);
CREATE INDEX window_verdicts_by_time ON public.window_verdicts USING btree (condition_ms);
CREATE INDEX window_verdicts_by_worker ON public.window_verdicts USING btree (worker_id, seq);
CREATE INDEX windows_by_settlement ON public.windows USING btree (worker_id, settled_ledger);
CREATE INDEX windows_by_state ON public.windows USING btree (state, network, worker_id);
CREATE INDEX windows_by_worker ON public.windows USING btree (worker_id, seq);
CREATE INDEX windows_by_worker_state ON public.windows USING btree (worker_id, state, lane);
