import pytest

from cortexd.text.redact import redact, secret_patterns

BODY = "Qx7" * 14
PEM = "-----BEGIN RSA {0}-----\n{1}\n{1}\n".format("PRIVATE KEY", BODY)
SECRETS = {
    "private-key": [(f"{PEM}-----END RSA PRIVATE KEY-----", BODY), (PEM, BODY)],
    "provider-key": [
        (f"use {prefix}{BODY} here", BODY) for prefix in ("sk-", "sk-ant-api03-", "sk_live_", "AIza", "hf_")
    ],
    "forge-token": [(f"{prefix}{BODY}", BODY) for prefix in ("ghp_", "github_pat_", "glpat-", "npm_")],
    "cloud-key": [("id " + "AKIA" + "Q7" * 8, "Q7Q7")],
    "chat-token": [("xox" + f"b-123-{BODY}", BODY), (f"bot123456789:AA{BODY}", BODY)],
    "jwt": [(f"eyJ{BODY}.eyJ{BODY}.{BODY}", BODY)],
    "authorization": [(f"Bearer {BODY}", BODY), ('"Authorization": "Basic dXNlcjpwdw=="', "dXNlcjpwdw")],
    "url-password": [
        ("postgres://app:tr0ub@dor/x@db.example.org:5432/app", "dor/x"),
        ("redis://:opensesame@localhost", "opensesame"),
        ("nats://opensesame@127.0.0.1:4222", "opensesame"),
    ],
    "labelled-password": [
        ("password: opensesame", "opensesame"),
        ("**Passwort:** opensesame", "opensesame"),
        ('{"password": "open sesame now"}', "sesame"),
        ("DB_PASSWORD=opensesame", "opensesame"),
        ("mysql --password opensesame", "opensesame"),
    ],
    "password-in-prose": [
        ("the password is hunter22", "hunter22"),
        ("Das Passwort für den Router lautet Som3r!2026", "Som3r"),
        ("password for the staging db: hunter22", "hunter22"),
    ],
    "pin": [
        ("My bank card has the PIN 4821.", "4821"),
        ("my pin for the SIM is 007391", "7391"),
        ("Die Geheimzahl der Girokarte lautet 5512", "5512"),
        ("Karten-PIN: 9034", "9034"),
        ("The PIN is 550912, and the pin code 7781", "550912"),
    ],
    "labelled-key": [("API_KEY=abcd1234efgh", "abcd1234"), ("client_secret: 'zz9-plural-z-alpha'", "plural")],
}

SECRETS["private-key"].append((PEM.replace("\n", "\nProc-Type: 4,ENCRYPTED\n\n", 1), BODY))
SECRETS["forge-token"] += [(f"A=1\\nghp_{BODY}", BODY), (f"\x1b[32mghp_{BODY}", BODY)]
SECRETS["url-password"].append(("postgres://u:2024#Summer@db/x", "Summer"))
SECRETS["labelled-password"] += [
    (text, "opensesame")
    for text in (
        "password:\n```\nopensesame\n```",
        "password: |\n  opensesame",
        "PASSWORD_PROD=opensesame",
        "<password>opensesame</password>",
    )
]
SECRETS["labelled-key"] += [("API_KEY=ab!cdEfgh$Tail99", "Tail"), ("SECRET_KEY_BASE=abcdefghijklmnop", "abcdef")]


def test_every_pattern_has_an_example():
    assert SECRETS.keys() == secret_patterns().keys()


@pytest.mark.parametrize(("name", "text", "secret"), [(name, *case) for name in SECRETS for case in SECRETS[name]])
def test_a_secret_is_removed(name, text, secret):
    assert secret_patterns()[name][1].search(text)
    cleaned = redact(f"before {text}\n\nafter")
    assert secret not in cleaned
    assert cleaned.startswith("before ")
    assert cleaned.endswith("after")
    assert redact(cleaned) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "Set the pin to 2024.1.0, pin 1234 in the lock file, and pull PIN 13 low.",
        "Ship to Bengaluru, PIN 560001. The postal PIN code is 110001. The pin is 1200 mm long.",
        "The password reset mail is late and the password is wrong.",
        "See https://example.org:8443/docs and write to mara@example.org",
        "max_tokens: 4096, and the token is expired",
        "task-runner-configuration uses sk-learn-experiments-2024",
        "The bearer of bad news",
        "commit 26c7da5a79759b6286d8e34be5776108a6d6f82b",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "table",
    [
        "| Service | User | Password |\n|---|---|---|\n| nas | admin | - |\n| web | admin | open sesame |",
        "| Dienst | **Passwort** (alt) |\r\n|:---|---:|\r\n| admin | `opensesame` |\r\n",
        "| Name | Value |\n|---|---|\n| User | admin |\n| API key | 7opensesame |",
        "| Name | Value | Env |\n|-|:-:|-|\n| DB_PASSWORD | opensesame | admin |",
        "User | Password\n--- | ---\nadmin | open\\|sesame",
        "> | admin | x |\n> | password | opensesame |",
    ],
)
def test_a_table_labels_by_its_columns_and_rows(table):
    cleaned = redact(table)
    assert ("sesame" in cleaned, "admin" in cleaned, cleaned.count("[redacted]")) == (False, True, 1)
    assert redact(cleaned) == cleaned


def test_a_tables_other_cells_stay():
    text = "| Password | URL |\n|---|---|\n| n/a | example.org |\n\n| hunter22 | 4096 |\n| tokens | 4096 |"
    text += "\ncat password | xargs\n\n| DB_PASSWORD | What the service logs in with |"
    assert redact(text) == text
