import { QUOTAS } from "../facts/quotas.ts";
import { AwsError, json, notImplemented, type RecordedCall, type Reply } from "./protocol.ts";

/** An account that has had its quotas raised, since one sandbox may hold many clusters. */
const RAISED = 20;

export function quotas(call: RecordedCall): Reply {
  if (call.action !== "GetServiceQuota") throw notImplemented(call);
  const quota = Object.values(QUOTAS).find(({ code }) => code === call.params.QuotaCode);
  if (!quota) throw new AwsError("NoSuchResourceException", `No quota ${call.params.QuotaCode}.`);
  return json({
    Quota: { QuotaCode: quota.code, ServiceCode: quota.service, QuotaName: quota.name, Value: quota.usual * RAISED },
  });
}
