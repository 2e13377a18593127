/** How the provider names the parts of an EKS cluster, for `adopt` and for the search for orphans. */
export const IMPORT_IDS = {
  /** A node group, an add-on, a Fargate profile, an access entry or an identity provider. */
  part: (cluster?: string, name?: string): string => `${cluster}:${name}`,
  /** A pod identity association or a capability. */
  newerPart: (cluster?: string, id?: string): string => `${cluster},${id}`,
  accessPolicy: (cluster?: string, principal?: string, policy?: string): string => `${cluster}#${principal}#${policy}`,
};
