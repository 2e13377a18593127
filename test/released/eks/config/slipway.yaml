name: harbor
region: us-west-2
version: "1.36"
tags: { team: platform }
network: { zones: 2, nat: single }
controlPlane:
  publicAccess: [1.2.3.4/32]
access:
  - principal: arn:aws:iam::111122223333:role/platform
    policies: [ClusterAdmin]
nodeGroups:
  general: { instanceTypes: [m7g.large], min: 2, max: 4 }
  batch:
    instanceTypes: [c6i.xlarge]
    min: 1
    max: 3
    managed: false
    userData: |
      sysctl -w vm.max_map_count=262144
namespaces:
  shop: { labels: { pod-security.kubernetes.io/enforce: baseline } }
serviceAccounts:
  billing/worker:
    policyArns: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]
  shop/mailer:
    identity: irsa
    policy:
      Statement:
        - { Effect: Allow, Action: "ses:SendEmail", Resource: "*" }
charts:
  podinfo: { chart: podinfo, repository: https://charts.example.com, version: 6.7.1, namespace: shop }
  greeter: { chart: ./greeter, namespace: shop, values: { greeting: hello }, after: [podinfo] }
manifests: [manifests]
