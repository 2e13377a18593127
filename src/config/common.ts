import ipaddr from "ipaddr.js";
import * as z from "zod";

export const text = z.string().min(1);
export const count = z.int().min(0);
export const stringMap = z.record(z.string(), z.string());
export const freeForm = z.record(z.string(), z.unknown());

export const cidr = z.string().refine(ipaddr.IPv4.isValidCIDRFourPartDecimal, "must be an IPv4 range like 10.0.0.0/16");
export const anyCidr = z
  .string()
  .refine(
    (range) => ipaddr.IPv4.isValidCIDRFourPartDecimal(range) || ipaddr.IPv6.isValidCIDR(range),
    "must be a range like 1.2.3.4/32",
  );
export const minorVersion = z.string().regex(/^1\.\d{1,3}$/, 'must be a Kubernetes minor version like "1.36"');
export const region = z.string().regex(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, "must be a region like us-west-2");
export const arn = z.string().regex(/^arn:[a-z-]+:[a-z0-9-]+:[a-z0-9-]*:[a-z0-9-]*:\S+$/, "must be an ARN");
export const duration = z.string().regex(/^(\d+[hms])+$/, "must be a duration like 20m or 1h30m");

/** The key of a map of things. It ends up in AWS names and resource addresses. */
export const key = z.string().regex(/^[A-Za-z0-9][\w.-]*$/, "must be letters, digits, dots, hyphens and underscores");

export function awsId(prefix: string): z.ZodString {
  return z
    .string()
    .regex(new RegExp(`^${prefix}-([0-9a-f]{8}|[0-9a-f]{17})$`), `must be an id like ${prefix}-0123456789abcdef0`);
}

export const policyDocument = z.looseObject({ Statement: z.union([z.array(freeForm).min(1), freeForm]) });

export const TAINT = /^([^=:\s]+)(?:=([^=:\s]*))?:(NoSchedule|PreferNoSchedule|NoExecute)$/;
export const taints = z
  .array(z.string().regex(TAINT, "must look like key=value:NoSchedule, with NoSchedule, PreferNoSchedule or NoExecute"))
  .default([]);

/** Gives the settings behind a `true | false | { ... }` key, or nothing when it is off. */
export function switchedOn<T extends object>(value: boolean | T | undefined, settings: z.ZodType<T>): T | undefined {
  return value === true ? settings.parse({}) : value || undefined;
}
