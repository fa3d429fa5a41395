config:
  aws:region: us-east-2
  aws:assumeRole: {roleArn: "arn:aws:iam::111122223333:role/paddock-deployer"}
  paddock:environment:
    from: organization/company/hub
    domain: dev.example.com
    network: {cidr: 10.1.0.0/16, zones: [a]}
    clusters:
      apps:
        version: v1.34.10+rke2r1
        labels: {stage: dev}
        ownerGroups: [shop-developers]
        pools:
          all: {roles: [etcd, controlPlane, worker], count: 1}
