name: kiln.example.com
region: us-west-2
version: "1.36"
tags: { team: platform }
controlPlane:
  type: self-managed
  count: 3
  instanceType: m7g.large
  publicAccess: [1.2.3.4/32]
access:
  - principal: arn:aws:iam::111122223333:role/platform
    policies: [ClusterAdmin]
nodeGroups:
  general: { instanceTypes: [m7g.large], min: 2, max: 6 }
