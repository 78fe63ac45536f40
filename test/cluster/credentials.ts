import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { nkeys } from "@nats-io/transport-node";

/** An authority, a server and a client that it vouches for, and a stranger who vouches for itself. */
export function makeCertificates(folder: string) {
  const make = (name: string, ...more: string[]) => {
    const [certFile, keyFile] = [join(folder, `${name}.pem`), join(folder, `${name}.key`)];
    const key = ["-newkey", "rsa:2048", "-nodes", "-keyout", keyFile];
    const args = ["req", "-x509", "-days", "2", "-subj", `/CN=${name}`, "-out", certFile, ...key, ...more];
    execFileSync("openssl", args, { stdio: "pipe" });
    return { certFile, keyFile };
  };
  const authority = make("authority");
  const signed = ["-CA", authority.certFile, "-CAkey", authority.keyFile];
  return {
    caFile: authority.certFile,
    server: make("server", ...signed, "-addext", "subjectAltName=IP:127.0.0.1"),
    client: make("client", ...signed),
    stranger: make("stranger"),
  };
}

/** A server configuration that trusts one operator, and a creds file for a user of its account. */
export function makeOperator(folder: string) {
  const operator = nkeys.createOperator();
  const [system, account, user] = [nkeys.createAccount(), nkeys.createAccount(), nkeys.createUser()];
  const jwt = (issuer, subject, nats: object) => {
    const claims = {
      iat: 1,
      iss: issuer.getPublicKey(),
      sub: subject.getPublicKey(),
      nats: { ...nats, version: 2 },
    };
    const signed = [{ typ: "JWT", alg: "ed25519-nkey" }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
  };
  const unlimited = (...names: string[]) => Object.fromEntries(names.map((name) => [name, -1]));
  const traffic = unlimited("subs", "data", "payload");
  const limits = { ...traffic, ...unlimited("conn", "mem_storage", "disk_storage", "streams", "consumer") };
  const credsFile = join(folder, "user.creds");
  const block = (title: string, text: string) =>
    `-----BEGIN ${title}-----\n${text}\n------END ${title}------\n`;
  const seed = Buffer.from(user.getSeed()).toString();
  writeFileSync(
    credsFile,
    `${block("NATS USER JWT", jwt(account, user, { type: "user", ...traffic }))}\n${block("USER NKEY SEED", seed)}`,
  );
  const config = `
    operator: "${jwt(operator, operator, { type: "operator" })}"
    system_account: ${system.getPublicKey()}
    resolver: MEMORY
    resolver_preload {
      ${system.getPublicKey()}: "${jwt(operator, system, { type: "account" })}"
      ${account.getPublicKey()}: "${jwt(operator, account, { type: "account", limits })}"
    }`;
  return { config, credsFile };
}
