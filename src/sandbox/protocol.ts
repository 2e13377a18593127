/** Whose account and region a call is for. */
export interface Place {
  account: string;
  region: string;
}

/** One AWS request, whichever protocol it came in. */
export interface RecordedCall extends Place {
  service: string;
  action: string;
  /** The IAM role or user that signed it. */
  principal: string;
  method: string;
  url: URL;
  /** The form fields or the JSON body. */
  params: Record<string, unknown>;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | Uint8Array;
}

/** Answers a call, or gives `undefined` to leave it to moto. */
export type Service = (call: RecordedCall) => Promise<Reply | undefined> | Reply | undefined;

export class AwsError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

/** A 400, because every SDK retries a 500 and a gap would look like a hang. */
export function notImplemented({ service, action }: RecordedCall, detail = ""): AwsError {
  return new AwsError(
    "NotImplementedInSandbox",
    `The sandbox does not implement ${service}:${action}. ${detail}`.trim(),
  );
}

const QUERY_SERVICES = ["autoscaling", "elasticloadbalancing", "iam", "sts"];

export function escapeXml(text: string): string {
  return text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function xml(body: string, status = 200): Reply {
  return { status, headers: { "content-type": "text/xml" }, body };
}

/** AWS's JSON protocols write times as seconds. */
export function json(body: unknown, status = 200): Reply {
  const text = JSON.stringify(body, function (this: Record<string, unknown>, key, value) {
    return this[key] instanceof Date ? this[key].getTime() / 1000 : value;
  });
  return { status, headers: { "content-type": "application/json" }, body: text };
}

export function errorReply(service: string, { code, message, status }: AwsError): Reply {
  const error = `<Error><Code>${code}</Code><Message>${escapeXml(message)}</Message></Error>`;
  if (service === "s3") return xml(error, status);
  if (service === "ec2") return xml(`<Response><Errors>${error}</Errors></Response>`, status);
  if (QUERY_SERVICES.includes(service)) return xml(`<ErrorResponse>${error}</ErrorResponse>`, status);
  const reply = json({ __type: code, message }, status);
  return { ...reply, headers: { ...reply.headers, "x-amzn-errortype": code } };
}

export function throttled(service: string): AwsError {
  if (service === "s3") return new AwsError("SlowDown", "Please reduce your request rate.", 503);
  if (service === "ec2") return new AwsError("RequestLimitExceeded", "Request limit exceeded.", 503);
  return new AwsError(QUERY_SERVICES.includes(service) ? "Throttling" : "ThrottlingException", "Rate exceeded");
}

export function isRead({ action }: Pick<RecordedCall, "action">): boolean {
  return /^(Describe|Get|List|Head|AssumeRole)/.test(action);
}
