import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lineway.rules.openlineage.secrets import scrub, scrub_anything

# `§` marks where the secret stands.
TEXTS = [
    "postgres://etl:§@db.internal:5432/shop",
    "postgres://etl@server:§@db:5432/shop?user=ops@example.com",
    "redis://:§@cache",
    "s3a://AKID:§@bucket.eu/home/ops@example.com/x",
    "could not open 'mysql://etl:§@db/shop', retrying",
    "jdbc:oracle:thin:etl/§@//db:1521/orcl",
    "jdbc:oracle:thin:etl/§@(DESCRIPTION=(HOST=db))",
    "sqlplus -s etl/§@orcl @load.sql",
    "etl/§@db:1521/orcl",
    "https://acct.blob.core.windows.net/c/f?sv=2024&sig=§&sp=r",
    "https://b.s3.amazonaws.com/f?X-Amz-Signature=§&X-Amz-Expires=60",
    "https://maps.example.com/v1?key=§",
    "sqlserver://h:1433;UID=sa;PWD=§",
    "sqlserver://h:1433;user=sa@srv;password=§;databaseName=shop",
    "Driver={ODBC 18};Pwd={§};Database=shop",
    "Server=h; Password = §; Database=shop",
    "Password=§;Server=h",
    "AccountName=a;AccountKey=§;EndpointSuffix=core.windows.net",
    "postgresql://my_host/shop?password=§&ssl=true",
    "jdbc:db2://h:50000/shop:password=§;user=etl;",
    "jdbc:teradata://h/PASSWORD=§,DATABASE=shop",
    "host=db password=§ dbname=shop",
    "spark-submit --conf spark.hadoop.fs.s3a.secret.key=§ job.py",
    "spark-submit --conf 'spark.openlineage.transport.auth.apiKey=§' job.py",
    "load --password § --table users",
    "load --api-key='§' --table users",
    "PGPASSWORD=§ psql -c 'select 1'",
    "export STRIPE_KEY=§",
    "java -Djavax.net.ssl.keyStorePassword=§ Main",
    "mysql -u etl -p§ shop",
    "mysqldump --single-transaction -p'§' shop",
    "https://hooks.slack.com/services/§",
    "curl -s -u etl:§ https://example.com",
    "curl -H 'Authorization: Basic §' https://example.com",
    "sent Bearer § upstream",
    '{"user": "etl", "password": "§"}',
    r"{\"client_secret\": \"§\", \"a\": 1}",
    "{'user': 'etl', 'api_token': '§'}",
    "[{'name': 'DB_PASSWORD', 'value': '§'}]",
    "['load', '--password', '§']",
    "Map(url -> jdbc:h2:mem, password -> §, user -> etl)",
    'spark.read.option("password", "§").load()',
    "os.environ['API_TOKEN'] = '§'",
    "user: etl\npassword: §\nport: 1",
    'PlainLoginModule required username="etl" password="§";',
    "CREATE USER etl IDENTIFIED BY '§'",
    "ALTER USER etl IDENTIFIED BY § ACCOUNT UNLOCK",
    "CREATE USER etl IDENTIFIED WITH caching_sha2_password BY '§'",
    "ALTER ROLE etl WITH ENCRYPTED PASSWORD '§'",
    "CREATE LOGIN etl WITH PASSWORD = N'§'",
    "SET PASSWORD FOR 'etl'@'%' = '§'",
    "COPY t FROM 's3://b/k' CREDENTIALS '§' CSV",
    "COPY INTO t FROM @s CREDENTIALS=(AWS_SECRET_KEY='§')",
    "CREATE TABLE t USING jdbc OPTIONS (user 'etl', password '§') AS SELECT 1",
    'CREATE TABLE t USING jdbc OPTIONS (user "etl", password "§") AS SELECT 1',
    "CREATE TABLE t WITH ('password' = '§') AS SELECT 1",
    "SELECT * FROM dblink('host=db password=§', 'SELECT 1')",
    "CREATE USER etl WITH PASSWORD $$§$$",
    "ALTER USER etl IDENTIFIED BY '§' REPLACE '§'",
    "<property><name>fs.s3a.secret.key</name><value>§</value></property>",
    "<user>etl</user><password>§</password>",
    "(spark.hadoop.fs.s3a.secret.key,§)",
    "basic.auth.user.info=§",
    "SET fs.azure.account.key.acct.dfs.core.windows.net=§",
    "-----BEGIN RSA PRIVATE KEY-----§-----END RSA PRIVATE KEY-----",
    "aws configure set aws_secret_access_key § --profile etl",
    "airflow variables set db_password '§'",
    "git config --global user.password §",
    "https://app.azurewebsites.net/api/load?code=§&day=1",
    "https://acme.webhook.office.com/webhookb2/§",
    "https://discord.com/api/webhooks/§",
    "https://api.telegram.org/bot§/sendMessage",
    "DATABRICKS_PAT=§ DB_PW=§ SENTRY_DSN=§ run",
    "deploy --parameters ParameterKey=DbPassword,ParameterValue=§ ParameterKey=Size,ParameterValue=2",
    "[{'ParameterKey': 'DbPassword', 'ParameterValue': '§'}]",
    "V1EnvVar(name='DB_PASSWORD', value='§')",
    "- name: DB_PASSWORD\n  value: §\n- name: HOME",
    "SELECT aes_encrypt(c,'§') FROM t",
    "SELECT AES_DECRYPT(unbase64(concat(a, 'x')), unhex('§'), 'GCM', 'DEFAULT') FROM t",
    "SELECT aes_encrypt(aes_decrypt(c, '§'), '§'), 'kept' FROM t",
    "SELECT pgp_sym_encrypt(\"email\", '§', 'cipher-algo=aes256'), hmac(a, '§', 'sha256') FROM t",
    "SELECT encrypt('aes-256-gcm', email, '§'), EncryptByPassPhrase('§', email) FROM t",
    "base64(aes_encrypt(concat(a, b), §, GCM, DEFAULT, , ))",
    "Project [aes_decrypt(aes_encrypt(c#1, §, ECB, PKCS), §, cbc, DEFAULT) AS k#2]",
    'F.aes_encrypt(F.col("email"), F.lit("§"))',
    "SELECT * FROM s3('https://b.s3.amazonaws.com/f.csv', 'AKID', '§', 'CSV', 'a Int8')",
    "SELECT * FROM s3Cluster('main', 'https://b.s3.amazonaws.com/f', 'AKID', '§', '§')",
    "SELECT * FROM postgresql('db:5432', 'shop', 'orders', 'etl', '§', 'sales')",
    "SELECT * FROM remote('db', shop.orders, 'etl', '§', rand())",
    "CREATE DATABASE shop ENGINE = PostgreSQL('db:5432', 'shop', 'etl', '§', 'sales')",
    "beeline -u 'jdbc:hive2://h:10000/shop;ssl=true' -n etl \\\n  -p § -f load.sql",
    "/opt/bin/sqlcmd -S db -U sa -P '§' && redis-cli -a § ping",
    "docker login -u etl -p § registry.example.com",
    "['beeline', '-n', 'etl', '-p', '§']",
    "mariadb-dump -u etl -p§ shop",
    "SELECT 1 FROM t WHERE API_KEY = '§'",
]
STRUCTURES = [
    {"properties": {"spark.hadoop.fs.s3a.secret.key": "§", "spark.master": "yarn"}},
    {"environmentVariables": [{"name": "HOME", "value": "/home"}, {"name": "DB_PASSWORD", "value": "§"}]},
    {"environmentVariables": [{"value": "§", "name": "GITHUB_TOKEN"}, {"value": "/home", "name": "HOME"}]},
    {"Key": "apiKey", "kind": "text", "Value": "§"},
    {"args": ["--password", "§", "--table", "users"]},
    {"conf": [["spark.ssl.keyPassword", "§"], ["spark.master", "yarn"]]},
    {"headers": {"Authorization": ["§"]}},
    {"password": {"value": "§"}},
    {"DATABRICKS_PAT": "§", "DB_PW": "§", "SENTRY_DSN": "§", "TEAMS_WEBHOOK_URL": "§", "DATE_KEY": "20260101"},
    [{"ParameterKey": "DbPassword", "ParameterValue": "§"}, {"option_value": "§", "option_name": "api_key"}],
    {"args": ["beeline", "-n", "etl", "-p", "§"], "then": ["mkdir", "-p", "out"]},
    {"args": ["aws", "configure", "set", "aws_secret_access_key", "§"]},
    {"CUSTOMER_KEY": 42, "STRIPE_KEY": "§"},
    {"secrets": {"db": "§", "rotated": True, "queue": "§"}},
]
LINEAGE = [
    "SELECT password, token, secret_key FROM users",
    'SELECT password "pw" FROM users',
    "SELECT 1 FROM a JOIN b ON a.token = b.token AND a.secret_key=b.id WHERE password IS NULL",
    'SELECT 1 FROM a JOIN b ON "a"."token" = "b"."token"',
    "UPDATE users SET password=new_password, token = md5(seed)",
    "SELECT 'password', 'token' FROM t WHERE kind = 'token' AND x = 'y'",
    "CREATE TABLE users (password varchar(20), token text)",
    "a.token = b.token",
    "identified rows: 'a' REPLACE 'b'",
    "SELECT 1 FROM t WHERE token>5 AND a<token AND token>'</b>'",
    "(a.token=b.token)",
    "struct<password:string,token:string>",
    "[password: string, token: bigint]",
    "/data/key=abc/token=1/password=x/",
    "token=7/part-0",
    "s3://bucket/secret=1/x",
    "abfss://container@account.dfs.core.windows.net/path",
    "hdfs://nn:8020/user/ops@example.com/x",
    "home/ops@example.com/x",
    "mailto:ops@example.com",
    "ssh://git@example.com:22/repo",
    "arn:aws:secretsmanager:eu-west-1:1:secret:name",
    "Rows are identified by their bearer instrument",
    "refresh_token.load_password",
    "load --password-file /run/pw --partition-key day",
    "SELECT 1 FROM sales WHERE DATE_KEY = '20260101' AND STORE_KEY = 'NY-17' AND account_key = '7'",
    "LOAD_KEY=2026-01-01 run --input_path=/data --file_pattern=x",
    "https://api.example.com/rates?code=USD&auth=KERBEROS",
    "beeline -f load.sql && mkdir -p out; ssh -p 22 host",
    "mysql -u etl -p shop -P 3306",
    "failed to set password for etl",
    "UPDATE t SET kind = token, value = 5",
    """SELECT aes_encrypt(doc ->> 'email', "key_column", 'GCM'), 'x' FROM t""",
    "SELECT * FROM s3('https://b.s3.amazonaws.com/f.csv', 'CSV', 'a Int8', 'gzip')",
    "SELECT * FROM s3('https://b.s3.amazonaws.com/f.csv', NOSIGN, 'Parquet')",
]


def escape_everything(value):
    return ('{"x":"' + "".join(f"\\u{ord(letter):04x}" for letter in value) + '"}').encode()


@pytest.mark.parametrize("text", TEXTS)
def test_secret_in_text_is_masked_and_the_rest_kept(text):
    leaky = text.replace("§", "Zq8-wombat")
    plain = json.dumps({"x": leaky}).encode()
    for event in (plain, plain.replace(b"/", b"\\/"), escape_everything(leaky)):
        scrubbed = scrub(event)
        assert json.loads(scrubbed) == {"x": text.replace("§", "***")}
        assert scrub(scrubbed) is scrubbed


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("structure", STRUCTURES, ids=json.dumps)
def test_value_of_a_secret_name_is_masked_in_place(structure, indent):
    template = json.dumps(structure, indent=indent, ensure_ascii=False)
    assert scrub(template.replace("§", r"{a\"b} pwd=c").encode()) == template.replace("§", "***").encode()


@pytest.mark.parametrize("ending", [b"}", b",", b', "more": "cut sh'])
@pytest.mark.parametrize("structure", [*STRUCTURES, {"sql": "ALTER USER a IDENTIFIED BY\n'§'"}], ids=json.dumps)
def test_what_is_no_event_is_scrubbed_as_well(structure, ending):
    body = json.dumps({"x": structure}, ensure_ascii=False).replace("§", "Zq8-wombat").encode()[:-1] + ending
    assert b"wombat" not in scrub_anything(body)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"])
def test_a_body_in_wide_characters_is_scrubbed(encoding):
    body = '{"job": "∀ 注文", "password": "Zq8-wombat", "url": "pg://etl:Zq8-wombat@db"}'.encode(encoding)
    assert scrub_anything(body).decode() == '{"job": "∀ 注文", "password": "***", "url": "pg://etl:***@db"}'
    for damaged in (body[:-1], body[1:], b"\0\0\0\0\x07" + body):
        assert b"wombat" not in scrub_anything(damaged).replace(b"\0", b"")


def test_binary_without_a_secret_is_kept_as_it_is():
    body = b"\0\0\0\0\x07\xff\xfe\0avro"
    assert scrub_anything(body) == body


@pytest.mark.parametrize("password", ["p@ss", "p/ss", "p:ss", "p@s/s:#?", "a'b", "12345", "pä;ß"])
@pytest.mark.parametrize("host", ["db", "db.internal:5432"])
def test_url_password_may_hold_punctuation(password, host):
    event = json.dumps([f"postgres://etl:{password}@{host}/shop"]).encode()
    assert json.loads(scrub(event)) == [f"postgres://etl:***@{host}/shop"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("h;PWD={a;b}}c};UID=sa", "h;PWD={***};UID=sa"),
        ("h;PWD=a b&c;d);UID=sa", "h;PWD=***;UID=sa"),
        ("h;PWD=[a];UID=sa", "h;PWD=***;UID=sa"),
        ("h;PWD='a;databaseName=shop", "h;PWD=***;databaseName=shop"),
        ('--conf "spark.x.password=a b" job.py', '--conf "spark.x.password=***" job.py'),
        ("postgres://etl:123/a@db:5432/shop", "postgres://etl:***@db:5432/shop"),
        ("postgres://etl:p@a.b/c@db:5432/shop", "postgres://etl:***@db:5432/shop"),
        ("PASSWORD 'it''s' LOGIN", "PASSWORD '***' LOGIN"),
        ("aes_encrypt(c, a'b), c(d, GCM, DEFAULT, , ) + 1", "aes_encrypt(c, ***, GCM, DEFAULT, , ) + 1"),
        ("PASSWORD 'cut off", "PASSWORD '***"),
        (f"got dapi{'0f' * 16} and ghp_{'a1' * 18} back", "got *** and *** back"),
        ("https://api.telegram.org/bot123:AAb-c/getMe", "https://api.telegram.org/bot***/getMe"),
        ("got eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln back", "got *** back"),
        ("https://0123456789abcdef01234567@example.com/r.git", "https://***@example.com/r.git"),
    ],
)
def test_where_a_secret_ends(text, expected):
    assert json.loads(scrub(json.dumps([text]).encode())) == [expected]


@pytest.mark.parametrize("text", LINEAGE)
def test_lineage_text_is_untouched(text):
    event = json.dumps({"name": text}).encode()
    assert scrub(event) is event


@pytest.mark.parametrize("name", ["password", "token", "secret_key", "API_KEY", "Reset password: daily"])
def test_columns_tables_and_jobs_may_have_secret_names(name):
    source = {"namespace": "pg", "name": name, "field": name}
    facets = {
        "schema": {"fields": [{"name": name, "type": "uuid", "description": "hashed"}, {"name": "value"}]},
        "columnLineage": {"fields": {name: {"inputFields": [source]}, "value": {"inputFields": []}}},
        "lineage": {"fields": {name: {"inputs": [source]}}},
        "dataQualityMetrics": {"columnMetrics": {name: {"nullCount": 3}}},
        "tags": {"tags": [{"key": "pii", "value": "password", "field": name}]},
        "ownership": {"owners": [{"name": "ops@example.com"}]},
    }
    event = json.dumps({"job": {"name": name}, "outputs": [{"name": name, "facets": facets}]}).encode()
    assert scrub(event) is event


def test_other_bytes_survive_and_repeated_keys_are_all_masked():
    event = b'{ "n":1e400, "pwd":"a", "pwd":1234, "s":"\\ud800 key" }'
    assert scrub(event) == b'{ "n":1e400, "pwd":"***", "pwd":"***", "s":"\\ud800 key" }'


def test_secret_is_found_at_any_offset_of_a_large_event():
    for padding in range(65_515, 65_540):
        assert b"wombat" not in scrub(b'["%s", {"pwd": "wombat"}]' % (b"x" * padding))


fragments = st.sampled_from([*TEXTS, *LINEAGE, "password", "--token", "name", "value", *"\"'\\=:;@/{} \n"])
texts = st.lists(fragments | st.text(max_size=3), max_size=5).map("".join)
documents = st.recursive(
    texts | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=8,
)


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(documents, st.sampled_from(TEXTS), st.text("abcXYZ019_-", max_size=12), st.booleans())
def test_any_event_stays_json_loses_its_secret_and_settles(document, text, tail, ascii_only):
    event = json.dumps([document, {"x": text.replace("§", "w0mbat" + tail)}], ensure_ascii=ascii_only).encode()
    scrubbed = scrub(event)
    assert json.loads(scrubbed)[1] == {"x": text.replace("§", "***")}
    assert scrub(scrubbed) is scrubbed
