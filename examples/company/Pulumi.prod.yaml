config:
  aws:region: us-west-2
  aws:assumeRole: {roleArn: "arn:aws:iam::444455556666:role/paddock-deployer"}
  paddock:environment:
    from: organization/company/hub
    domain: prod.example.com
    network: {cidr: 10.0.0.0/16, zones: [a, b], natZones: [a]}
    clusters:
      apps:
        version: v1.34.10+rke2r1
        labels: {stage: prod}
        ownerGroups: [sre]
        projects:
          shop:
            namespaces: [shop]
            viewerGroups: [shop-developers]
            quota: {cpu: "2", memory: 8Gi}
        pools:
          control: {roles: [etcd, controlPlane], count: 1}
          workers: {count: 2}
