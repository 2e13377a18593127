import { createPrivateKey, KeyObject, webcrypto } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { ADMIN_GROUP, BUCKET_KEYS } from "../facts/self-managed.ts";
import { SlipwayError } from "../util/errors.ts";
import type { Store } from "./cluster-bucket.ts";
import type { KubeCredential } from "./token.ts";

const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const RSA = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
const MINUTE = 60_000;

/** A client certificate for an hour, in the caller's name. The CA's key stays in memory. */
export async function adminCredential(store: Store, caller: string): Promise<KubeCredential> {
  const bundle = await store.read<Record<"ca.crt" | "ca.key", string>>(BUCKET_KEYS.pki);
  if (!bundle)
    throw new SlipwayError("The cluster has no certificate authority.", { fix: "Create it with `slipway up`." });
  x509.cryptoProvider.set(webcrypto as Crypto);
  const caKey = createPrivateKey(bundle["ca.key"]);
  const algorithm = caKey.asymmetricKeyType === "rsa" ? RSA : ECDSA;
  const [signingKey, keys] = await Promise.all([
    webcrypto.subtle.importKey("pkcs8", caKey.export({ type: "pkcs8", format: "der" }), algorithm, false, ["sign"]),
    webcrypto.subtle.generateKey(ECDSA, true, ["sign"]) as Promise<CryptoKeyPair>,
  ]);
  const after = (minutes: number): Date => new Date(Date.now() + minutes * MINUTE);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: new x509.Name([{ O: [{ utf8String: ADMIN_GROUP }] }, { CN: [{ utf8String: caller }] }]),
    issuer: new x509.X509Certificate(bundle["ca.crt"]).subjectName,
    notBefore: after(-5),
    notAfter: after(60),
    publicKey: keys.publicKey,
    signingKey: signingKey as CryptoKey,
    signingAlgorithm: algorithm,
    extensions: [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])],
  });
  return {
    expirationTimestamp: after(55).toISOString().replace(/\.\d+/, ""),
    clientCertificateData: `${certificate.toString("pem")}\n`,
    clientKeyData: String(KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" })),
  };
}
