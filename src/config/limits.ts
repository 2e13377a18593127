/** Far above real use: the config of a cluster with 50 node groups and 200 principals has 22 kB and 1,200 values. */
export const LIMITS = {
  /** Of one config file. */
  bytes: 2 ** 20,
  /** Of all that one entry of `manifests`, one local chart or the `terraform` folder holds. */
  attachedBytes: 32 * 2 ** 20,
  /** Of the manifests in one Helm release, compressed. Helm keeps them twice, in base64, in a Secret of 1 MiB at most. */
  releaseBytes: 350_000,
  /** Maps and lists inside each other. */
  depth: 100,
  /** Of one config file, with each alias counted as all that it stands for. */
  values: 200_000,
};
