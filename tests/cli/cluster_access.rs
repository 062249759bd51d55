//! Reaching a NATS server: logins, TLS, and errors that keep secrets.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nkeys::KeyPair;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa};
use serde_json::{Value, json};

use crate::nats::Nats;
use crate::runs::TINY;
use crate::sandbox::{Running, Sandbox};

const SECRET: &str = "hunter2";

fn server(sandbox: &Sandbox, config: &str) -> Nats {
    Nats::with_config(sandbox, "-1", &format!("jetstream {{ store_dir: nats }}\n{config}"))
}

/// Trains through the server, and checks that `secret` is in no log and in no file of the run.
#[track_caller]
fn assert_trains(sandbox: &Sandbox, flags: &str, secret: &str) {
    let _worker = sandbox.start_logged(&format!("worker {flags}"), "worker.log");
    let ended = sandbox.run(&format!("{TINY} --set generations=1 --run r {flags}")).ok();
    let files = sandbox
        .files("r")
        .into_iter()
        .map(|name| String::from_utf8_lossy(&sandbox.bytes(&name)).into_owned());
    assert!(
        files.chain([ended.out, ended.log, sandbox.text("worker.log")]).all(|text| !text.contains(secret))
    );
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, flags: &str, code: i32, message: &str) {
    for command in ["worker", "train --run refused"] {
        let ended = sandbox.run(&format!("{command} {flags}")).fails(code, message);
        assert!(!ended.log.contains(SECRET) && !sandbox.path("refused").exists(), "{ended:?}");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_password_or_a_token_works_from_the_url_and_from_the_environment() {
    let password = format!("{SECRET}/@");
    for (config, login, variables) in [
        (
            format!("user: me, password: '{password}'"),
            format!("me:{SECRET}%2F%40"),
            vec![("NATS_USER", "me"), ("NATS_PASSWORD", &password)],
        ),
        (format!("token: {SECRET}"), SECRET.into(), vec![("NATS_TOKEN", SECRET)]),
    ] {
        let sandbox = Sandbox::new();
        let nats = server(&sandbox, &format!("authorization {{ {config} }}"));
        assert_trains(&sandbox, &format!("--nats {login}@{}", nats.address), SECRET);
        let mut worker = sandbox.command(&format!("worker {} --max-idle 1ms", nats.flag()));
        Running::start(worker.envs(variables)).wait().ok();
        assert_refused(&sandbox, &format!("--nats {login}x@{}", nats.address), 1, "check the password");
    }
}

/// A NATS JWT about `subject`.
fn jwt(issuer: &KeyPair, subject: &KeyPair, mut claims: Value) -> String {
    claims["version"] = 2.into();
    let body = json!({ "iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": claims });
    let parts = [json!({ "typ": "JWT", "alg": "ed25519-nkey" }), body];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

#[test]
#[ignore = "needs nats-server"]
fn a_creds_file_works_however_it_was_saved() {
    let operator = KeyPair::new_operator();
    let user = KeyPair::new_user();
    let [system, account] = [(); 2].map(|()| KeyPair::new_account());
    let preload = |key: &KeyPair, storage: i32| {
        let limits = json!({ "subs": -1, "data": -1, "payload": -1, "conn": -1, "imports": -1, "exports": -1,
            "wildcards": true, "mem_storage": storage });
        format!(
            "{}: '{}'",
            key.public_key(),
            jwt(&operator, key, json!({ "type": "account", "limits": limits }))
        )
    };
    let config = format!(
        "operator: '{}'\nsystem_account: {}\nresolver: MEMORY\nresolver_preload {{ {}, {} }}",
        jwt(&operator, &operator, json!({ "type": "operator" })),
        system.public_key(),
        preload(&system, 0),
        preload(&account, -1)
    );
    let sandbox = Sandbox::new();
    let seed = user.seed().unwrap();
    let nats = server(&sandbox, &config);
    let token = jwt(&account, &user, json!({ "type": "user", "subs": -1, "data": -1, "payload": -1 }));
    let block = |name: &str, text: &str| {
        format!("-----BEGIN {name}-----\r\n{text} \r\n------END {name}------\r\n\r\n")
    };
    sandbox.write(
        "me.creds",
        format!("\u{feff}{}{}", block("NATS USER JWT", &token), block("USER NKEY SEED", &seed)),
    );
    assert_trains(&sandbox, &format!("{} --nats-creds me.creds", nats.flag()), &seed);
    assert_refused(&sandbox, &nats.flag(), 1, "--nats-creds");
}

#[test]
#[ignore = "needs nats-server"]
fn an_nkey_works() {
    let sandbox = Sandbox::new();
    let user = KeyPair::new_user();
    let nats = server(&sandbox, &format!("authorization {{ users: [{{ nkey: {} }}] }}", user.public_key()));
    sandbox.write("me.nk", user.seed().unwrap() + "\n");
    assert_trains(&sandbox, &format!("{} --nats-creds me.nk", nats.flag()), &user.seed().unwrap());
}

#[test]
#[ignore = "needs nats-server"]
fn tls_checks_the_server_and_offers_a_client_certificate() {
    let sandbox = Sandbox::new();
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "test authority");
    let authority = CertifiedIssuer::self_signed(params, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    for (name, pem) in
        [("ca.pem", authority.pem()), ("cert.pem", leaf.pem()), ("key.pem", key.serialize_pem())]
    {
        sandbox.write(name, pem);
    }
    let nats =
        server(&sandbox, "tls { cert_file: cert.pem, key_file: key.pem, ca_file: ca.pem, verify: true }");
    let url = format!("--nats tls://{}", nats.address);
    let client = "--nats-cert cert.pem --nats-key key.pem";
    assert_trains(&sandbox, &format!("{url} --nats-ca ca.pem {client}"), "PRIVATE KEY");
    assert_refused(&sandbox, &format!("{url} {client}"), 1, "certificate");
    assert_refused(&sandbox, &format!("{url} --nats-ca ca.pem"), 1, "cannot connect");
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_that_cannot_be_used_is_an_error_before_any_work() {
    let sandbox = Sandbox::new();
    let nats = Nats::with_config(&sandbox, "-1", "");
    let flag = nats.flag();
    let address = nats.address.clone();
    sandbox.write("notes.txt", SECRET);
    assert_refused(&sandbox, &flag, 1, "start nats-server with -js");
    assert_refused(&sandbox, &format!("--nats tls://me:{SECRET}@{address}"), 1, "cannot connect");
    assert_refused(&sandbox, &format!("--nats http://me:{SECRET}@{address}"), 2, "the NATS URL must be");
    assert_refused(&sandbox, &format!("nats://me:{SECRET}@{address}"), 2, "unexpected argument");
    assert_refused(&sandbox, &format!("{flag} --nats-creds notes.txt"), 1, "cannot read notes.txt");
    assert_refused(&sandbox, &format!("{flag} --nats-ca absent.pem"), 1, "cannot read absent.pem");
}
